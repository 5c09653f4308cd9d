#pragma once

#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

// Coordinated matching: the `size` of `points` that best stand in for each of `sets`, which list at most `size` of
// them each. A batch fits a set by the cheapest one-to-one matching of the set into it, under squared distance.
// Starting from all points, drops the one whose loss raises the sum of those costs least. Returns them ascending.
std::vector<int> MatchBatch(const FloatMatrix& points, const std::vector<std::vector<int>>& sets, int size);

}  // namespace akin
