#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <tuple>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"

namespace akin {

// Small groups of rows, which stand in for them.
struct CellMeans {
  static auto Fields(auto& self) { return std::tie(self.means, self.weights, self.error); }

  // Adds the cells of `other`.
  void Append(const CellMeans& other);

  Matrix means;
  std::vector<double> weights;
  // The rows' weighted squared distances to the means of their cells.
  double error = 0;
};

// Splits the cell with the largest error until there are `count`, or no cell has any. Outliers thus get cells of their
// own. The cells of `values`, whose own error is carried over, serve as rows.
CellMeans SplitIntoCells(const CellMeans& values, RowIndex count);

// SplitIntoCells in one pass over the points. Each thread holds `chunk_rows` rows at a time; 0 chooses. The chunks'
// cells, of all shards, are gathered and split again.
absl::StatusOr<CellMeans> Summarize(const Points& points, std::span<const double> weights, RowIndex count,
                                    RowIndex chunk_rows, Run& run);

}  // namespace akin
