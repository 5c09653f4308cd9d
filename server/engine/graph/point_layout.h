#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "server/engine/graph/graph_sample.h"
#include "server/engine/graph/neighbor_index.h"

namespace akin {

// Two coordinates for any row, such that rows that are near each other stay so.
class PointLayout {
 public:
  static absl::StatusOr<PointLayout> Fit(const Points& points, const GraphOptions& options, Run& run);

  // A node of the graph has its own position, and another row lies among its three nearest nodes.
  absl::StatusOr<FloatMatrix> Locate(const Points& points, std::span<const RowIndex> rows, Run& run) const;

 private:
  PointLayout(Reduction reduction, NeighborIndex index, FloatMatrix positions)
      : reduction_(std::move(reduction)), index_(std::move(index)), positions_(std::move(positions)) {}

  Reduction reduction_;
  NeighborIndex index_;
  FloatMatrix positions_;
};

}  // namespace akin
