#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "server/engine/core/matrix.h"
#include "server/engine/core/random.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/packed_rows.h"

namespace akin {

// Greedy k-means++: adds rows to `centers`, which may be empty, until there are `clusters`. Each is the best of a few
// that are drawn by weight x squared distance to the nearest center so far.
absl::StatusOr<Matrix> SeedCenters(const PackedRows& packed, Matrix centers, RowIndex clusters, Random& random,
                                   Run& run);

// An index, drawn in proportion to its share; 0 if all are 0.
RowIndex DrawIndex(std::span<const double> shares, Random& random);

}  // namespace akin
