#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

// The number of rows in each cluster. Negative labels are not counted.
std::vector<RowIndex> ClusterSizes(std::span<const std::int32_t> labels, int clusters);

// About `rows` rows, ascending, drawn from each cluster by its size, but so that a small one is not missed: each gives
// at least three, or all that it has. If there are no more than `rows`, these are all the labelled rows.
std::vector<RowIndex> SampleClusters(std::span<const std::int32_t> labels, std::span<const RowIndex> sizes, double rows,
                                     std::uint64_t seed);

}  // namespace akin
