#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>

#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/kmeans.h"

namespace akin {

struct PartialMergeOptions {
  int clusters = 8;
  std::uint64_t seed = 0;
  // The rows that each thread holds at a time. With 0, about 16 MB of them.
  RowIndex chunk_rows = 0;
  std::span<const double> weights;  // As in KMeansOptions.
};

// Reduces each chunk of rows to weighted centers, and clusters those. It reads the rows once to find the clusters and
// once to label them, and holds nothing for each row but its label and confidence. Fails as KMeans does.
absl::StatusOr<CenterClustering> PartialMerge(const Points& points, const PartialMergeOptions& options, Run& run);

}  // namespace akin
