#include "server/engine/hubness/hub_clustering.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/random.h"
#include "server/engine/features/moments.h"
#include "server/engine/hubness/cluster_moments.h"
#include "server/engine/hubness/weighted_model.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/kmeans/problem.h"
#include "server/engine/kmeans/seeding.h"

namespace akin {
namespace {

// Local occurrences are counted among this many members at most, so that a round's cost stays linear in the rows.
constexpr size_t kMostLocalMembers = 1000;
// How much a feature gains by setting a cluster apart, against what it loses by varying within it.
constexpr double kSeparationReward = 0.1;

class HubSearch {
 public:
  // `rows` is needed only for local occurrences.
  HubSearch(const Points& points, const FloatMatrix& rows, const Hubness& hubness, const HubOptions& options)
      : points_(points), rows_(rows), hubness_(hubness), options_(options) {
    if (!weighted()) return;
    const ColumnMoments columns = MeasureColumns(points);
    overall_means_ = columns.Means();
    varies_ = columns.Deviations().array() > 0;
    if (varies_.any()) mean_variance_ = columns.Deviations().squaredNorm() / static_cast<double>(varies_.count());
  }

  absl::StatusOr<HubClustering> From(Random random, Run& run) const {
    Run quiet = run.Quiet();
    const KMeansOptions seeding{.clusters = options_.clusters, .seed = random(), .max_iterations = 0, .tolerance = 0};
    ASSIGN_OR_RETURN(const CenterClustering start, KMeans(points_, seeding, quiet));
    HubClustering found{start, start.centers};
    const int annealing = options_.method == HubMethod::kKHubs ? 0 : options_.annealing_rounds;
    std::set<size_t> seen;
    for (int round = 1; round <= options_.max_rounds; ++round) {
      RETURN_IF_ERROR(run.Checkpoint("Following hubs", round - 1, options_.max_rounds));
      const bool settling = round >= std::min(annealing, options_.max_rounds);
      // One toss serves all clusters: in many dimensions a mean is nearer to every row than any member is, so a cluster
      // with a mean would swallow those with members.
      const bool by_chance = !settling && random.Below(annealing) >= round;
      RETURN_IF_ERROR(MovePrototypes(by_chance, random, found, quiet));
      found.model = weighted() ? MakeWeightedModel(found.prototypes, found.weights) : MakeCenterModel(found.prototypes);
      ASSIGN_OR_RETURN(found.assignments, found.model->Place(points_, quiet));
      found.iterations = round;
      if (settling && !seen.insert(absl::Hash<Labels>()(found.assignments.labels)).second) break;
    }
    found.objective = ClusterMoments::Of(points_, found.assignments.labels, options_.clusters).SumOfSquares();
    return found;
  }

 private:
  bool weighted() const { return options_.method == HubMethod::kWeightedHubs; }
  bool takes_means() const { return options_.method == HubMethod::kHpkm || weighted(); }

  absl::Status MovePrototypes(bool by_chance, Random& random, HubClustering& found, Run& run) const {
    Labels labels = found.assignments.labels;
    if (weighted()) {
      for (const RowIndex row : hubness_.outliers) labels[row] = -1;
    }
    std::vector<std::vector<RowIndex>> members(options_.clusters);
    for (RowIndex row = 0; row < points_.rows(); ++row) {
      if (labels[row] >= 0) members[labels[row]].push_back(row);
    }
    const ClusterMoments moments =
        takes_means() ? ClusterMoments::Of(points_, labels, options_.clusters) : ClusterMoments();
    if (weighted()) found.weights = FeatureWeights(moments);
    for (int cluster = 0; cluster < options_.clusters; ++cluster) {
      const bool empty = members[cluster].empty();
      const bool certain = !by_chance && !empty;
      if (certain && takes_means()) {
        found.prototypes.row(cluster) = moments.means.row(cluster);
        continue;
      }
      // An empty cluster starts again inside the largest.
      const auto& pool = empty ? *std::ranges::max_element(members, {}, std::ranges::size) : members[cluster];
      ASSIGN_OR_RETURN(const RowIndex row, ChooseMember(pool, certain, random, run));
      found.prototypes.row(cluster) = GatherRows(points_, {&row, 1});
    }
    return absl::OkStatus();
  }

  absl::StatusOr<RowIndex> ChooseMember(std::vector<RowIndex> members, bool certain, Random& random, Run& run) const {
    std::vector<double> scores;
    if (options_.local) {
      // The same members must give the same sample, or the clusters would never repeat.
      const auto rank = [&](RowIndex row) { return Random(options_.seed).Fork(row)(); };
      if (members.size() > kMostLocalMembers) {
        std::ranges::partial_sort(members, members.begin() + kMostLocalMembers, {}, rank);
        members.resize(kMostLocalMembers);
      }
      ASSIGN_OR_RETURN(const Hubness local,
                       MeasureHubness(FloatMatrix(rows_(members, Eigen::all)), options_.neighbors, run));
      scores.assign(local.occurrences.begin(), local.occurrences.end());
    } else {
      for (const RowIndex row : members) scores.push_back(hubness_.occurrences[row]);
    }
    for (double& score : scores) score *= score;
    return members[certain ? std::ranges::max_element(scores) - scores.begin() : DrawIndex(scores, random)];
  }

  Matrix FeatureWeights(const ClusterMoments& moments) const {
    Matrix weights = Matrix::Zero(moments.means.rows(), moments.means.cols());
    if (!varies_.any()) return weights;
    for (Eigen::Index cluster = 0; cluster < weights.rows(); ++cluster) {
      const auto offsets = (moments.means.row(cluster) - overall_means_).array();
      const Eigen::Array<double, 1, Eigen::Dynamic> costs =
          varies_.select(moments.variances.row(cluster).array() - (kSeparationReward * offsets.square()),
                         std::numeric_limits<double>::infinity());
      weights.row(cluster) = varies_.select(((costs.minCoeff() - costs) / mean_variance_).exp(), 0);
      weights.row(cluster) /= weights.row(cluster).sum();
    }
    return weights;
  }

  const Points& points_;
  const FloatMatrix& rows_;
  const Hubness& hubness_;
  const HubOptions& options_;
  Eigen::RowVectorXd overall_means_;
  Eigen::Array<bool, 1, Eigen::Dynamic> varies_;
  double mean_variance_ = 1;
};

}  // namespace

absl::StatusOr<HubClustering> ClusterByHubs(const Points& points, const HubOptions& options, Run& run) {
  if (options.max_rounds < 1) return absl::InvalidArgumentError("The number of rounds must be at least 1.");
  if (options.annealing_rounds < 0) return absl::InvalidArgumentError("The annealing rounds must not be negative.");
  if (options.restarts < 1) return absl::InvalidArgumentError("The number of restarts must be at least 1.");
  RETURN_IF_ERROR(CheckProblem({.points = points, .clusters = options.clusters}));
  ASSIGN_OR_RETURN(FloatMatrix rows, SearchableRows(points, run));
  ASSIGN_OR_RETURN(Hubness hubness, MeasureHubness(rows, options.neighbors, run));
  if (rows.cols() < points.columns()) hubness.components = static_cast<int>(rows.cols());
  if (!options.local) rows.resize(0, 0);

  const HubSearch search(points, rows, hubness, options);
  std::optional<HubClustering> best;
  for (int restart = 0; restart < options.restarts; ++restart) {
    ASSIGN_OR_RETURN(HubClustering found, search.From(Random(options.seed).Fork(restart), run));
    if (!best || found.objective < best->objective) best = std::move(found);
  }
  best->hubness = std::move(hubness);
  return *std::move(best);
}

}  // namespace akin
