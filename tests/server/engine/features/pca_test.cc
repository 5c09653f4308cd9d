#include "server/engine/features/pca.h"

#include "server/engine/core/linear_algebra.h"
#include "server/engine/features/sparse.h"
#include "tests/server/engine/features/tables.h"

namespace akin {
namespace {

TEST(Pca, EverySolverMatchesScikitLearnOnDenseAndSparsePoints) {
  Matrix values(300, 5);
  for (int i = 0; i < 300; ++i) {
    for (int j = 0; j < 5; ++j) values(i, j) = (std::sin(0.7 * (i + 1) * (j + 1)) * (j + 1)) + (i % 3);
  }
  const DensePoints<double> dense(values);
  const SparsePoints sparse(SparseOf(values), 5);
  akin::Run run;
  for (const Points* points : std::initializer_list<const Points*>{&dense, &sparse}) {
    for (const PcaSolver solver : {PcaSolver::kExact, PcaSolver::kRandomized}) {
      const Pca pca = Must(FitPca(*points, {.components = 3, .solver = solver}, run));
      EXPECT_LT(Difference(pca.variances, ColumnOf({14.76968505, 7.85917462, 6.04743297})), 1e-4);
      const Matrix first = Must(Project(*points, pca, run)).row(0).cwiseAbs().cast<double>();
      EXPECT_LT(Difference(first, Matrix{{1.88757301, 2.248302, 1.39702096}}), 1e-4);
    }
  }
}

// Data whose uncentered second moments along its axes are the squares of `deviations`.
Matrix WithSpectrum(RowIndex rows, int columns, const Eigen::VectorXd& deviations) {
  const auto rank = static_cast<int>(deviations.size());
  return Orthonormalize(NormalMatrix(rows, rank)) * (deviations * std::sqrt(rows)).asDiagonal() *
         Orthonormalize(NormalMatrix(columns, rank, 2)).transpose();
}

TEST(Pca, RandomizedSolverFindsASteepSpectrumOfLowRank) {
  const Eigen::VectorXd deviations{{1e4, 300, 20, 5, 1}};
  akin::Run run;
  for (const auto& [rows, columns] : {std::pair(400, 200), std::pair(60, 500)}) {
    const DensePoints<double> points(WithSpectrum(rows, columns, deviations));
    const Pca pca = Must(FitPca(points, {.components = 20, .center = false}, run));
    ASSERT_EQ(pca.components(), 5);
    EXPECT_LT(Difference(pca.variances.cwiseSqrt().cwiseQuotient(deviations), Matrix::Ones(5, 1)), 1e-3);
    EXPECT_LT(Difference((pca.axes.transpose() * pca.axes).cast<double>(), Matrix::Identity(5, 5)), 1e-3);
  }
}

TEST(Pca, ASampleOfRowsFindsTheLeadingAxis) {
  Matrix values = NormalMatrix(5000, 4);
  values.col(2) *= 10;
  akin::Run run;
  const Pca pca = Must(FitPca(DensePoints<double>(values), {.components = 1, .sample_rows = 300}, run));
  EXPECT_NEAR(std::abs(pca.axes(2, 0)), 1, 1e-3);
}

TEST(Pca, EqualRowsGiveOneComponentOfZeros) {
  const DensePoints<double> points(Matrix::Constant(4, 300, 0.1));
  akin::Run run;
  const FloatMatrix projected = Must(Project(points, Must(FitPca(points, {}, run)), run));
  EXPECT_EQ(Difference(projected.cast<double>(), Matrix::Zero(4, 1)), 0);
}

TEST(SparseProduct, EqualsTheDenseProductAtEveryWidth) {
  const Matrix left = NormalMatrix(9, 12).cwiseMax(0);
  for (int width = 1; width < 140; ++width) {
    const Matrix right = NormalMatrix(12, width, width);
    EXPECT_LT(
        Difference(SparseProduct(SparseView::Of(SparseOf(left)), right.cast<float>()).cast<double>(), left * right),
        1e-5);
  }
}

}  // namespace
}  // namespace akin
