#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <vector>

#include "server/engine/constraints/constrained_kmeans.h"
#include "server/engine/constraints/constraint_graph.h"
#include "server/engine/kmeans/partition.h"

namespace akin {

// Centers, and the labels of the constrained rows. Every other row belongs to its nearest center.
struct ConstrainedFit {
  Matrix centers;
  Labels labels;  // Of the nodes.
  std::vector<float> confidence;
  ClusterSums sums;
  double sum_of_squares = 0;
  double penalties = 0;
  int iterations = 0;

  double objective() const { return sum_of_squares + penalties; }
};

// What breaking each constraint costs, given the rows and their mean squared distance from their mean. With no
// prices, none may be broken.
using Pricing = absl::FunctionRef<std::vector<double>(const PackedRows& packed, double variance)>;

// Lloyd's iterations, in which the constrained rows are placed by local search. Goes on from `start` if it has
// centers, and from its labels if it has those too; else returns the best of the options' restarts.
absl::StatusOr<ConstrainedFit> FitConstrained(const Points& points, const ConstraintGraph& graph, Pricing pricing,
                                              const ConstrainedFit& start, const ConstrainedOptions& options, Run& run);

}  // namespace akin
