#include "server/engine/questions/guided.h"

#include "proto/status/macros.h"
#include "server/engine/constraints/constrained_kmeans.h"

namespace akin {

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
  const bool scattered = loop->AreScattered(answers);
  if (scattered && options.clusters == 0) {
    return absl::InvalidArgumentError("These constraints are too scattered to tell the number of clusters. Pass -k K.");
  }
  ASSIGN_OR_RETURN(Clustering clustering,
                   scattered ? PckMeans(*points, constraints, {.clusters = options.clusters, .seed = options.seed}, run)
                             : loop->Snapshot()->Cluster(run));
  return GuidedClustering{std::move(clustering), scattered};
}

}  // namespace akin
