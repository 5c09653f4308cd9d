#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <vector>

#include "server/engine/core/points.h"
#include "server/engine/core/run.h"

namespace akin {

struct SilhouetteOptions {
  // Past about this many multiplications (some 50 ms of one core), a sample of each cluster stands for it.
  // The sample has at least three rows of each cluster. Infinity makes the result exact on any data.
  double max_work = 4e9;
  std::uint64_t seed = 0;
};

struct RowSilhouette {
  RowIndex row = 0;
  float value = 0;    // From -1 to 1. It is 0 for a row that is alone in its cluster, or if there is one cluster.
  float own = 0;      // The mean distance to the other rows of its cluster.
  float nearest = 0;  // The mean distance to the rows of the nearest other cluster.
};

struct Silhouette {
  double mean = 0;
  std::vector<double> by_cluster;     // 0 for an empty cluster.
  std::vector<RowSilhouette> by_row;  // Ascending: every row, or those of the sample.
  bool sampled = false;
};

// By Euclidean distance. Labels are below `clusters`; a row with a negative one is left out.
absl::StatusOr<Silhouette> MeasureSilhouette(const Points& points, std::span<const std::int32_t> labels, int clusters,
                                             const SilhouetteOptions& options, Run& run);

}  // namespace akin
