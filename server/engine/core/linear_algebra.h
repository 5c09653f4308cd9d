#pragma once

#include <absl/status/statusor.h>

#include "server/engine/core/matrix.h"

// Eigen's solvers behind plain functions, so that only one file pays for compiling them.
namespace akin {

struct Eigenpairs {
  Eigen::VectorXd values;  // Descending.
  Matrix vectors;          // Column i belongs to values[i]. Its largest entry is positive.
};

// Reads the lower triangle only.
Eigenpairs SymmetricEigenpairs(const Matrix& symmetric);

// The lower triangular L with L L' = `positive_definite`. These three return FAILED_PRECONDITION for a matrix that
// is not positive definite.
absl::StatusOr<Matrix> CholeskyFactor(const Matrix& positive_definite);
// The X with `positive_definite` X = `right`.
absl::StatusOr<Matrix> SolvePositiveDefinite(const Matrix& positive_definite, const Matrix& right);
absl::StatusOr<Matrix> InvertPositiveDefinite(const Matrix& positive_definite);

// min(rows, columns) orthonormal columns whose span holds those of `columns`: the Q of a thin QR decomposition.
Matrix Orthonormalize(const Matrix& columns);

}  // namespace akin
