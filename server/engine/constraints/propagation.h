#pragma once

#include "server/engine/constraints/coloring_search.h"

namespace akin {

// Costs (vertices x colors) whose cheapest colors seldom clash, by `sweeps` sweeps of belief propagation that
// weigh each vertex's own `costs` against its neighbors'. The beliefs are reinforced ever more, until they settle.
// It finds large hidden colorings that local moves do not.
Matrix PropagateCosts(const Adjacency& graph, const Matrix& costs, int sweeps, Random random, Effort& effort);

}  // namespace akin
