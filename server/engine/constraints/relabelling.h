#pragma once

#include <span>
#include <vector>

#include "server/engine/constraints/constraint_graph.h"

namespace akin {

// One sweep of local search over the nodes' `labels`. It lowers the sum of their `costs` (nodes x clusters) and of the
// `penalties` of the broken constraints, and returns whether any label changed. With no penalties, nothing may be
// broken before, and nothing is after.
bool ImproveLabels(const ConstraintGraph& graph, const Matrix& costs, std::span<const double> penalties,
                   Labels& labels);

// For each node, how much nearer its component is to its cluster than to the next that no cannot-link rules out.
std::vector<float> NodeConfidence(const ConstraintGraph& graph, const Matrix& costs, const Labels& labels);

}  // namespace akin
