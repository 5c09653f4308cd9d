#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>

#include "server/engine/core/points.h"
#include "server/engine/core/ranks.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/kmeans.h"

namespace akin {

struct KMeansSearchOptions {
  int clusters = 8;
  std::uint64_t seed = 0;
  // Multiplies the number of solutions that are tried, which otherwise follows from the data's shape and k.
  double effort = 1;
  std::span<const double> weights;  // As in KMeansOptions.
  // Ranks that all make this call with the same points, which are no shard. They divide the work.
  Peers peers;
};

// Searches for the lowest sum of squares: evolves a few solutions on a summary of the rows, by swapping and crossing
// their centers, and finishes the best on all rows. Fails as KMeans does.
absl::StatusOr<CenterClustering> KMeansSearch(const Points& points, const KMeansSearchOptions& options, Run& run);

// The number of cells that the search takes to stand for the rows.
inline RowIndex SearchCells(int clusters) { return 500 + (RowIndex{60} * clusters); }

}  // namespace akin
