#define HWY_WANT_AVX3_DL

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <vector>

#include "server/engine/core/distance.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"
#include "server/engine/core/quantized.h"
#include "tests/support/random_matrix.h"

namespace akin {
namespace {

// Runs a test on each instruction set that this processor has. Better ones have lower bits.
class Kernels : public testing::TestWithParam<std::int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & -GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(On, Kernels, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

Matrix PlainDistances(const Matrix& rows, const Matrix& others) {
  Matrix distances(rows.rows(), others.rows());
  for (RowIndex i = 0; i < rows.rows(); ++i) {
    for (RowIndex j = 0; j < others.rows(); ++j) distances(i, j) = (rows.row(i) - others.row(j)).squaredNorm();
  }
  return distances;
}

struct FoundNearest {
  explicit FoundNearest(RowIndex rows) : center(PaddedToTiles(rows)), distance(center.size()), second(center.size()) {}

  NearestOutput<float> output() { return {center.data(), distance.data(), second.data()}; }

  void ExpectToMatch(Matrix distances) const {
    for (RowIndex row = 0; row < distances.rows(); ++row) {
      EXPECT_NEAR(distances(row, center[row]) / distances.row(row).minCoeff(), 1, 1e-6);
      std::sort(distances.row(row).begin(), distances.row(row).end());
      EXPECT_NEAR(distance[row] / distances(row, 0), 1, 1e-5);
      EXPECT_NEAR(second[row] / distances(row, 1), 1, 1e-5);
    }
  }

  Labels center;
  std::vector<float> distance;
  std::vector<float> second;
};

TEST_P(Kernels, DistancesMatchTheDefinitionOnAwkwardShapes) {
  for (const auto [rows, others, columns] : {std::array{1, 1, 1}, {7, 33, 3}, {70, 15, 40}, {15, 64, 9}}) {
    const Matrix left = NormalMatrix(rows, columns, 1);
    const Matrix right = NormalMatrix(others, columns, 2);
    const Matrix expected = PlainDistances(left, right);
    EXPECT_TRUE(SquaredDistances(left, right).isApprox(expected, 1e-14));
    EXPECT_TRUE(SquaredDistances(FloatMatrix(left.cast<float>()), FloatMatrix(right.cast<float>()))
                    .isApprox(expected.cast<float>(), 1e-6));
  }
}

TEST_P(Kernels, EqualRowsFarFromTheOriginAreAtDistanceZero) {
  const FloatMatrix rows = NormalMatrix(40, 5, 1).cast<float>().array() + 1e4F;
  const FloatMatrix distances = SquaredDistances(rows, rows);
  EXPECT_EQ(distances.diagonal().cwiseAbs().maxCoeff(), 0);
  EXPECT_EQ(distances, distances.transpose());
}

TEST_P(Kernels, FindNearestGivesTheTwoNearestCenters) {
  const FloatMatrix rows = NormalMatrix(101, 6, 1).cast<float>();
  const FloatMatrix centers = NormalMatrix(15, 6, 2).cast<float>();
  FoundNearest found(rows.rows());
  FindNearest(Tiles<float>(rows).view(), centers, found.output());
  found.ExpectToMatch(PlainDistances(rows.cast<double>(), centers.cast<double>()));
}

TEST_P(Kernels, ScreeningTellsApartCentersThatRoundToTheSameIntegers) {
  const FloatMatrix rows = NormalMatrix(101, 77, 1).cast<float>();
  FloatMatrix centers = NormalMatrix(22, 77, 2).cast<float>();
  centers.bottomRows(11) = centers.topRows(11) + (1e-4F * centers.bottomRows(11));
  const Matrix expected = PlainDistances(rows.cast<double>(), centers.cast<double>());
  for (const float origin : {0.0F, 300.0F}) {
    QuantizedRows quantized(rows.rows(), Eigen::RowVectorXf::Constant(77, origin));
    quantized.Fill(0, FloatMatrixView(rows.data(), rows.rows(), rows.cols()), origin == 0);
    const QuantizedCenters prepared(centers, quantized.origin());
    FoundNearest found(rows.rows());
    quantized.Nearest({0, rows.rows()}, prepared, found.output());
    found.ExpectToMatch(expected);
    quantized.Assign({0, rows.rows()}, prepared, found.center.data(), nullptr);
    found.ExpectToMatch(expected);

    FloatMatrix rough(centers.rows(), rows.rows());
    quantized.RoughDistances({0, rows.rows()}, prepared, rough);
    EXPECT_LT((rough.transpose().cast<double>().array() / expected.array() - 1).abs().maxCoeff(), 0.01);
  }
}

TEST_P(Kernels, ProductsMatchTheDefinitionWithEitherFactorTransposed) {
  for (const auto [rows, depth, columns] : {std::array{1, 1, 1}, {9, 1100, 35}, {270, 7, 1}, {3, 0, 2}}) {
    const Matrix left = NormalMatrix(rows, depth, 1);
    const Matrix right = NormalMatrix(depth, columns, 2);
    const Matrix expected = left.lazyProduct(right);
    EXPECT_TRUE(Product(left, right).isApprox(expected));
    EXPECT_TRUE(Product(Matrix(left.transpose()), right, Transposed::kLeft).isApprox(expected));
    EXPECT_TRUE(Product(left, Matrix(right.transpose()), Transposed::kRight).isApprox(expected));
    FloatMatrix sum = expected.cast<float>();
    AddProduct(FloatMatrix(left.cast<float>()), FloatMatrix(right.cast<float>()), Transposed::kNeither, 2, sum);
    EXPECT_TRUE(sum.isApprox(3 * expected.cast<float>()));
  }
}

TEST(Product, LargeFloatProductsAreRightAndHaveTheSameBitsOnAnyThreads) {
  const Matrix values = NormalMatrix(1100, 1100, 1);
  const FloatMatrix floats = values.cast<float>();
  for (const Transposed transposed : {Transposed::kNeither, Transposed::kLeft, Transposed::kRight}) {
    FloatMatrix alone;
    WithThreads(1, [&] { alone = Product(floats, floats, transposed); });
    EXPECT_TRUE(alone == Product(floats, floats, transposed));
    EXPECT_TRUE(alone.isApprox(Product(values, values, transposed).cast<float>()));
  }
}

}  // namespace
}  // namespace akin
