#pragma once

#include <absl/status/statusor.h>

#include <cstdint>

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"

namespace akin {

// The most dimensions that a layout has.
inline constexpr int kLayoutDimensions = 8;

struct LayoutOptions {
  int dimensions = 2;
  int epochs = 200;
  // Multiplies the pull of neighbors. Above 1 it draws groups tighter, which suits clustering more than looking.
  float attraction = 1;
  std::uint64_t seed = 0;
};

// Gives each row of a symmetric graph with weights up to 1 a position, as UMAP does: sampled edges pull, and random
// rows push. Unlike there, a row moves against the others' positions of the epoch before, so the result is the same
// on any number of threads. The first columns of `start`, such as principal components, set the overall arrangement.
absl::StatusOr<FloatMatrix> LayOutGraph(const SparseRows& graph, const ConstRef<float>& start,
                                        const LayoutOptions& options, Run& run);

}  // namespace akin
