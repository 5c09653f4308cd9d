#include "server/engine/core/linear_algebra.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/random_matrix.h"
#include "tests/support/status.h"

namespace akin {
namespace {

TEST(LinearAlgebra, EigenpairsComeLargestFirstWithAFixedSign) {
  const Eigenpairs pairs = SymmetricEigenpairs(Matrix{{5, 2}, {2, 2}});
  EXPECT_TRUE(pairs.values.isApprox(Eigen::Vector2d(6, 1)));
  EXPECT_TRUE(pairs.vectors.isApprox(Matrix{{2, -1}, {1, 2}} / std::sqrt(5)));
}

TEST(LinearAlgebra, PositiveDefiniteMatricesAreFactoredAndInverted) {
  const Matrix matrix{{4, 2}, {2, 10}};
  EXPECT_TRUE(Must(CholeskyFactor(matrix)).isApprox(Matrix{{2, 0}, {1, 3}}));
  EXPECT_TRUE(Must(InvertPositiveDefinite(matrix)).isApprox(Matrix{{10, -2}, {-2, 4}} / 36));
  EXPECT_THAT(InvertPositiveDefinite(Matrix{{1, 2}, {2, 1}}),
              FailsWith(absl::StatusCode::kFailedPrecondition, "positive definite"));
}

TEST(LinearAlgebra, OrthonormalColumnsSpanTheOriginalOnes) {
  const Matrix columns = NormalMatrix(20, 4, 1);
  const Matrix basis = Orthonormalize(columns);
  EXPECT_TRUE(basis.transpose().lazyProduct(basis).isApprox(Matrix::Identity(4, 4)));
  EXPECT_TRUE(basis.lazyProduct(Matrix(basis.transpose().lazyProduct(columns))).isApprox(columns));
}

}  // namespace
}  // namespace akin
