#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <vector>

#include "server/engine/core/points.h"
#include "server/engine/core/run.h"

namespace akin {

// How closely clusters gather round their means. Vectors have one entry for each cluster, empty ones included.
struct Compactness {
  std::vector<RowIndex> sizes;
  Matrix means;
  // The sum of squared distances from rows to their cluster's mean: the k-means objective.
  double objective = 0;
  std::vector<double> cluster_objectives;
  // Lower is better. 0 with fewer than two clusters.
  double davies_bouldin = 0;
  // The rows nearest to each mean, nearest first.
  std::vector<std::vector<RowIndex>> typical_rows;
};

// Exact, in two passes. Labels are below `clusters`; a row with a negative one is left out. For ShardPoints, the
// labels are those of the shard, and the outcome is that of all.
absl::StatusOr<Compactness> MeasureCompactness(const Points& points, std::span<const std::int32_t> labels, int clusters,
                                               Run& run, int typical_rows = 5);

}  // namespace akin
