#include "server/engine/questions/guided.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "proto/status/macros.h"
#include "server/engine/constraints/constrained_kmeans.h"

namespace akin {
namespace {

// Nearly every answer of a campaign names a member of a neighborhood.
constexpr double kLeastAnchoredShare = 0.8;

bool AreScattered(std::span<const PairConstraint> constraints, QuestionLoop& loop) {
  absl::flat_hash_set<RowIndex> members;
  for (const Neighborhood& one : loop.Neighborhoods()) members.insert(one.rows.begin(), one.rows.end());
  const auto anchored = std::ranges::count_if(constraints, [&](const PairConstraint& constraint) {
    return members.contains(constraint.left) || members.contains(constraint.right);
  });
  return static_cast<double>(anchored) < kLeastAnchoredShare * static_cast<double>(constraints.size());
}

}  // namespace

std::vector<PairConstraint> AsConstraints(std::span<const Answer> answers) {
  std::vector<PairConstraint> constraints;
  for (const Answer& answer : answers) {
    if (answer.verdict == Verdict::kSkip) continue;
    constraints.push_back({answer.left, answer.right, answer.verdict == Verdict::kSame});
  }
  return constraints;
}

absl::StatusOr<GuidedClustering> ClusterByAnswers(const std::shared_ptr<const Points>& points,
                                                  std::span<const Answer> answers, const QuestionLoopOptions& options,
                                                  Run& run) {
  ASSIGN_OR_RETURN(const auto loop, QuestionLoop::Create(points, options, run));
  RETURN_IF_ERROR(loop->Restore(answers, run));
  const std::vector<PairConstraint> constraints = AsConstraints(answers);
  const bool scattered = AreScattered(constraints, *loop);
  if (scattered && options.clusters == 0) {
    return absl::InvalidArgumentError("These constraints are too scattered to tell the number of clusters. Pass -k K.");
  }
  ASSIGN_OR_RETURN(Clustering clustering,
                   scattered ? PckMeans(*points, constraints, {.clusters = options.clusters, .seed = options.seed}, run)
                             : loop->Snapshot()->Cluster(run));
  return GuidedClustering{std::move(clustering), scattered};
}

}  // namespace akin
