#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <vector>

#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/features/reduction.h"
#include "server/engine/graph/layout.h"
#include "server/engine/graph/neighbors.h"

namespace akin {

struct GraphOptions {
  int neighbors = 10;
  // The graph of longer data joins a random sample of this many rows. The others are placed by their neighbors in it.
  RowIndex max_rows = 20'000;
  // Whether the points are directions, as Features::cosine tells.
  bool cosine = false;
  std::uint64_t seed = 0;
};

// The rows that a neighbor graph joins. Equal rows are one node, since copies would use up each other's neighbors.
struct GraphSample {
  Reduction reduction;
  std::vector<RowIndex> rows;
  std::vector<double> copies;  // The number of drawn rows that each node stands for.
  FloatMatrix coordinates;
  Neighbors neighbors;

  RowIndex nodes() const { return coordinates.rows(); }
};

// Returns INVALID_ARGUMENT for options out of range, and OUT_OF_RANGE for values whose squares do not fit a float.
absl::StatusOr<GraphSample> DrawGraphSample(const Points& points, const GraphOptions& options, Run& run);

// Returns INVALID_ARGUMENT unless the graph methods can find this many clusters in the sample.
absl::Status CheckGraphClusters(const GraphSample& sample, int clusters);

// The number of parts between which no row lists another.
int CountPieces(const Neighbors& neighbors);

// The lowest eigenvectors of the graph's Laplacian, with rows of unit length (Ng, Jordan and Weiss, 2002).
absl::StatusOr<FloatMatrix> SpectralEmbedding(const GraphSample& sample, int dimensions, std::uint64_t seed, Run& run);

// The layout of the fuzzy graph, from the principal components.
absl::StatusOr<FloatMatrix> LayoutEmbedding(const GraphSample& sample, const LayoutOptions& options, Run& run);

// Splits the nodes by the k-means search on `embedding`, which has a row for each.
absl::StatusOr<Labels> SplitNodes(const GraphSample& sample, const Points& embedding, int clusters, std::uint64_t seed,
                                  Run& run);

}  // namespace akin
