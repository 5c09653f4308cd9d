#include "server/engine/kmeans/local_search.h"

#include <limits>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/lloyd.h"
#include "server/engine/kmeans/partition.h"

namespace akin {
namespace {

constexpr int kLloydPasses = 2;
constexpr int kMostHartiganPasses = 300;
// A search that falls short of its target by this many times its last gain is given up.
constexpr double kPatience = 30;

ScreenedMoves ScreenAllMoves(const Partition& partition, const Matrix& centers, const Run& run) {
  const PackedRows& packed = partition.packed();
  const auto probe = packed.Against(centers);
  const Membership membership{partition.labels(), packed.weights(), partition.sums().weights};
  return SumBlocks(packed.rows(), [&](RowRange range) {
    ScreenedMoves moves;
    if (!run.stopped()) probe->ScreenMoves(range, membership, moves);
    return moves;
  });
}

// Makes those of the screened moves that still gain when their turn comes.
class Mover {
 public:
  Mover(Partition& partition, const Matrix& centers) : partition_(partition), packed_(partition.packed()) {
    if (!packed_.shape().sparse) return;
    squared_lengths_ = centers.rowwise().squaredNorm();
    origin_.setZero(centers.cols());
  }

  // Returns the gain.
  double Try(ScreenedMoves::Move move) {
    const ClusterSums& sums = partition_.sums();
    const std::int32_t from = partition_.labels()[move.row];
    const double weight = packed_.weight(move.row);
    const double left_behind = sums.weights[from] - weight;
    if (sums.members[from] <= 1 || weight == 0 || left_behind <= 0) return 0;
    const double joined = sums.weights[move.cluster] + weight;
    const double saved = weight * Distance(move.row, from) * (sums.weights[from] / left_behind);
    const double added = sums.members[move.cluster] == 0
                             ? 0
                             : weight * Distance(move.row, move.cluster) * (sums.weights[move.cluster] / joined);
    if (added >= saved * (1 - 1e-12)) return 0;
    if (packed_.shape().sparse) {
      // A cluster's squares are those of its mean plus its error, which gives the means' new lengths.
      const double squares = weight * packed_.Distance(move.row, {.sum = origin_.data()});
      double& source = squared_lengths_[from];
      double& target = squared_lengths_[move.cluster];
      source = ((source * sums.weights[from]) - squares + saved) / left_behind;
      target = ((target * sums.weights[move.cluster]) + squares - added) / joined;
    }
    partition_.Move(move.row, move.cluster);
    return saved - added;
  }

 private:
  double Distance(RowIndex row, std::int32_t cluster) const {
    const ClusterSums& sums = partition_.sums();
    return packed_.Distance(
        row, {&sums.values(cluster, 0), sums.weights[cluster], packed_.shape().sparse ? squared_lengths_[cluster] : 0});
  }

  Partition& partition_;
  const PackedRows& packed_;
  Eigen::VectorXd squared_lengths_;
  Eigen::VectorXd origin_;
};

}  // namespace

absl::StatusOr<Solution> LocalSearch(const PackedRows& packed, Matrix centers, const LocalSearchOptions& options,
                                     const Run& run) {
  Run quiet = run.Quiet();
  Partition partition(packed, centers.rows());
  ASSIGN_OR_RETURN(int passes, Lloyd(partition, centers, {.iterations = kLloydPasses}, quiet));
  double last_objective = std::numeric_limits<double>::infinity();
  while (passes < kMostHartiganPasses) {
    ++passes;
    const ScreenedMoves screened = ScreenAllMoves(partition, centers, run);
    RETURN_IF_ERROR(run.Check());
    const double objective = packed.shard().Sum(screened.objective);
    // Ranks move their rows at the same time, and in a tiny cluster can undo each other's gains.
    if (packed.shard().spread() && objective >= std::exchange(last_objective, objective)) break;
    Mover mover(partition, centers);
    double gain = 0;
    for (const ScreenedMoves::Move move : screened.moves) gain += mover.Try(move);
    packed.CountEvaluations(2 * std::ssize(screened.moves));
    gain = packed.shard().Sum(gain);
    partition.ShareMoves();
    partition.Refresh();
    partition.UpdateCenters(centers);
    if (gain <= options.least_gain * objective) break;
    if (objective - (kPatience * gain) > options.target) break;
  }
  ASSIGN_OR_RETURN(Solution solution, Settle(packed, std::move(centers), options.keep, run));
  solution.iterations = passes;
  return solution;
}

}  // namespace akin
