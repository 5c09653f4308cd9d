#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/kmeans/starters.h"

namespace akin {

// What is done with each start for the next center, before k-means is run from it.
enum class IncrementalMethod {
  kGlobal,              // Nothing.
  kModifiedGlobal,      // It descends the auxiliary function.
  kDifferenceOfConvex,  // L-BFGS minimizes the smoothed auxiliary function, and then the smoothed objective.
};

// A sweep that chooses k goes at least this far.
inline constexpr int kShortestChoice = 16;

struct IncrementalOptions {
  // The last k. With 0, the sweep goes well past the best silhouette, and that k is chosen.
  int clusters = 8;
  int max_clusters = 100;  // Where a sweep that chooses has to end.
  IncrementalMethod method = IncrementalMethod::kDifferenceOfConvex;
  Starter starter = Starter::kRows;
  // The starts that are tried for each k. With 0: 24, or fewer where each takes long.
  int candidates = 0;
  std::uint64_t seed = 0;
  std::span<const double> weights;  // As in KMeansOptions.
  // The silhouette that each further cluster has to add to be chosen. Without groups, it creeps up with k.
  double cluster_price = 0.0015;
};

struct SweepStep {
  Matrix centers;
  double objective = 0;
  // Both count from the start of the sweep.
  std::int64_t evaluations = 0;
  double seconds = 0;
  std::optional<double> silhouette;  // From k = 2 on, in a sweep that chooses.
};

struct Sweep {
  std::vector<SweepStep> steps;  // For k = 1, 2, ...
  CenterClustering clustering;   // At the last k, or the chosen one.
};

// Solves k = 1, 2, ... each from the one before. Fails as KMeans does.
absl::StatusOr<Sweep> SweepClusters(const Points& points, const IncrementalOptions& options, Run& run);

}  // namespace akin
