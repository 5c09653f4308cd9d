#include "server/engine/core/linear_algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>

#include "proto/status/macros.h"

namespace akin {
namespace {

absl::StatusOr<Eigen::LLT<Eigen::MatrixXd>> Factorize(const Matrix& positive_definite) {
  Eigen::LLT<Eigen::MatrixXd> cholesky(positive_definite);
  if (cholesky.info() != Eigen::Success || !cholesky.matrixLLT().diagonal().allFinite()) {
    return absl::FailedPreconditionError("The matrix is not positive definite.");
  }
  return cholesky;
}

}  // namespace

Eigenpairs SymmetricEigenpairs(const Matrix& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  Eigenpairs pairs{solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
  for (auto vector : pairs.vectors.colwise()) {
    if (vector.maxCoeff() < -vector.minCoeff()) vector = -vector;
  }
  return pairs;
}

absl::StatusOr<Matrix> CholeskyFactor(const Matrix& positive_definite) {
  ASSIGN_OR_RETURN(const auto cholesky, Factorize(positive_definite));
  return Matrix(cholesky.matrixL());
}

absl::StatusOr<Matrix> SolvePositiveDefinite(const Matrix& positive_definite, const Matrix& right) {
  ASSIGN_OR_RETURN(const auto cholesky, Factorize(positive_definite));
  Eigen::MatrixXd solution = right;
  cholesky.solveInPlace(solution);
  return Matrix(solution);
}

absl::StatusOr<Matrix> InvertPositiveDefinite(const Matrix& positive_definite) {
  return SolvePositiveDefinite(positive_definite, Matrix::Identity(positive_definite.rows(), positive_definite.rows()));
}

Matrix Orthonormalize(const Matrix& columns) {
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(columns);
  Eigen::MatrixXd basis = Eigen::MatrixXd::Identity(columns.rows(), std::min(columns.rows(), columns.cols()));
  basis.applyOnTheLeft(qr.householderQ());
  return basis;
}

}  // namespace akin
