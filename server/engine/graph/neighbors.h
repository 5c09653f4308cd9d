#pragma once

#include <absl/status/statusor.h>

#include <cstdint>

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"

namespace akin {

// For each row, its nearest rows, nearest first. Of equally near ones, the lower number comes first.
struct Neighbors {
  RowMatrix<std::int32_t> rows;
  FloatMatrix distances;  // Squared.
};

// The exact min(count, rows - 1) nearest other rows of each row.
absl::StatusOr<Neighbors> NearestNeighbors(const ConstRef<float>& rows, int count, Run& run);

// The exact min(count, base rows) nearest rows of `base` to each of `queries`.
Neighbors NearestAmong(const ConstRef<float>& queries, const ConstRef<float>& base, int count);

// A symmetric graph with an edge wherever either row lists the other. An edge weighs exp(-d^2 / (s_i s_j)) for each
// listing, s being a row's distance to its last neighbor, so that dense and sparse regions are as well connected.
SparseRows AffinityGraph(const Neighbors& neighbors);

// UMAP's graph (McInnes, Healy and Melville, 2018). A row's nearest neighbor weighs 1 and the others fall off so as to
// sum to log2(count + 1), which keeps near and far apart even where all distances are much alike. Weights are at
// most 1.
SparseRows FuzzyGraph(const Neighbors& neighbors);

}  // namespace akin
