#include "server/engine/kmeans/kmeans.h"

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/random.h"
#include "server/engine/kmeans/lloyd.h"
#include "server/engine/kmeans/problem.h"
#include "server/engine/kmeans/seeding.h"

namespace akin {
namespace {

absl::Status CheckKMeansOptions(const KMeansOptions& options, int columns) {
  if (options.restarts < 1) return absl::InvalidArgumentError("The number of restarts must be at least 1.");
  if (options.max_iterations < 0) return absl::InvalidArgumentError("The number of iterations must not be negative.");
  if (!(options.tolerance >= 0)) return absl::InvalidArgumentError("The tolerance must be a number of 0 or more.");
  const Matrix& initial = options.initial_centers;
  if (initial.size() > 0 && (initial.rows() != options.clusters || initial.cols() != columns)) {
    return absl::InvalidArgumentError(
        fmt::format("There are {} initial centers of {} columns, but k is {} and the data has {} columns.",
                    initial.rows(), initial.cols(), options.clusters, columns));
  }
  if (!std::isfinite(initial.squaredNorm())) {
    return absl::InvalidArgumentError("The initial centers must be finite numbers below 1e150.");
  }
  return absl::OkStatus();
}

absl::StatusOr<Solution> BestOfRestarts(const PackedRows& packed, const KMeansOptions& options, Run& run) {
  LloydOptions limits{.iterations = options.max_iterations};
  if (options.tolerance > 0) {
    ASSIGN_OR_RETURN(const Solution single, SingleCluster(packed, run));
    limits.shift = options.tolerance * single.objective / single.weights[0] / packed.columns();
  }
  const int restarts = options.initial_centers.size() > 0 ? 1 : options.restarts;
  Run inner = restarts == 1 ? run : run.Quiet();
  std::optional<Solution> best;
  for (int restart = 0; restart < restarts; ++restart) {
    if (restarts > 1) RETURN_IF_ERROR(run.Checkpoint("Running k-means", restart, restarts));
    Random random = Random(options.seed).Fork(restart);
    ASSIGN_OR_RETURN(Matrix centers, SeedCenters(packed, options.initial_centers, options.clusters, random, inner));
    Partition partition(packed, options.clusters);
    ASSIGN_OR_RETURN(const int iterations, Lloyd(partition, centers, limits, inner));
    ASSIGN_OR_RETURN(Solution solution, Settle(packed, std::move(centers), Keep::kAssignments, run));
    solution.iterations = iterations;
    if (!best || solution.objective < best->objective) best = std::move(solution);
  }
  return *std::move(best);
}

}  // namespace

absl::StatusOr<CenterClustering> KMeans(const Points& points, const KMeansOptions& options, Run& run) {
  RETURN_IF_ERROR(CheckKMeansOptions(options, points.columns()));
  const bool far_start = options.initial_centers.squaredNorm() > 1e30;
  const Problem problem{points, options.weights, options.clusters, far_start ? Precision::kDouble : Precision::kFloat};
  ASSIGN_OR_RETURN(Solution solution,
                   Solve(problem, run, [&](const PackedRows& packed) { return BestOfRestarts(packed, options, run); }));
  return ToClustering(std::move(solution));
}

absl::StatusOr<CenterClustering> KMeans(const ConstRef<double>& rows, const KMeansOptions& options, Run& run) {
  return KMeans(DensePoints<double>(rows), options, run);
}

absl::StatusOr<CenterClustering> KMeans(const ConstRef<float>& rows, const KMeansOptions& options, Run& run) {
  return KMeans(DensePoints<float>(rows), options, run);
}

}  // namespace akin
