#pragma once

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/packed_rows.h"

namespace akin {

// The objective with its kinks rounded off. As a difference of convex functions, a row's cost min(a, b) between its
// two nearest centers is a - max(0, a - b), and max(0, t) becomes the hyperbola (t + sqrt(t^2 + tau^2)) / 2. That is
// stretched to meet max(0, t) smoothly at |t| = 3 tau, so rows far from a boundary need no smoothing.
struct SmoothedObjective {
  // Returns the value, and sets the gradient by the centers.
  double operator()(const Matrix& centers, Matrix& gradient) const;

  const PackedRows& rows;
  Eigen::ArrayXd taus;  // For each row.
  // If not empty, each row's squared distance to a further center that stays: the auxiliary function.
  const Eigen::ArrayXd& ceilings;
};

// Minimizes that function from `centers` with L-BFGS, again and again as tau shrinks. Returns early if `run` is
// stopped.
Matrix MinimizeSmoothed(const PackedRows& rows, const Eigen::ArrayXd& ceilings, Matrix centers, const Run& run);

}  // namespace akin
