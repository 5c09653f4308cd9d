#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <span>

#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/kmeans/packed_rows.h"
#include "server/engine/kmeans/solution.h"

namespace akin {

// What every method in this folder is asked.
struct Problem {
  const Points& points;
  std::span<const double> weights;
  int clusters = 0;
  Precision precision = Precision::kFloat;  // The least that may do.
};

// The number of distinct rows of positive weight, or `enough` if there are more.
RowIndex CountDistinctRows(const Points& points, std::span<const double> weights, RowIndex enough);

// Returns INVALID_ARGUMENT for bad weights, or more clusters than distinct rows.
absl::Status CheckProblem(const Problem& problem);

// The error for rows that are distinct, but whose distances underflow.
absl::Status RowsTooAlike(int clusters);

// Checks the problem, and calls `method` on the packed rows. If its solution is finer than floats can resolve, calls it
// again on doubles.
absl::StatusOr<Solution> Solve(const Problem& problem, const Run& run,
                               absl::FunctionRef<absl::StatusOr<Solution>(const PackedRows&)> method);

// `solution` has its assignments.
CenterClustering ToClustering(Solution solution);

}  // namespace akin
