#pragma once

#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

inline constexpr int kUnmatched = -1;

// The Hungarian method: the column of each row in the one-to-one matching of least total cost. If rows outnumber
// columns, those left over are kUnmatched. Costs are finite.
std::vector<int> CheapestAssignment(const Matrix& costs);

struct WeightedColumn {
  int column = 0;
  double weight = 0;
};

// The same on a sparse graph, given as the edges of each row, for the greatest total weight. Any row may be kUnmatched.
std::vector<int> HeaviestMatching(const std::vector<std::vector<WeightedColumn>>& edges, int columns);

}  // namespace akin
