#include "server/engine/kmeans/minkowski.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/server/engine/kmeans/samples.h"
#include "tests/support/random_matrix.h"
#include "tests/support/status.h"

namespace akin {
namespace {

constexpr double kInfiniteOrder = std::numeric_limits<double>::infinity();

absl::StatusOr<MinkowskiClustering> RunMinkowskiOn(const Matrix& values, const MinkowskiOptions& options) {
  Run run;
  return MinkowskiKMeans(DensePoints<double>(values), options, run);
}

TEST(Minkowski, CentersAreMediansMeansAndMidRanges) {
  const Matrix values{{0}, {1}, {3}, {12}};
  const auto fit = [&](double order, const std::vector<double>& weights = {}) {
    const auto found = Must(RunMinkowskiOn(values, {.clusters = 1, .order = order, .weights = weights}));
    return std::pair(found.centers(0, 0), found.objective);
  };
  EXPECT_EQ(fit(1), std::pair(2.0, 14.0));
  EXPECT_EQ(fit(1, {1, 1, 1, 4}), std::pair(12.0, 32.0));
  EXPECT_EQ(fit(2), std::pair(4.0, 90.0));
  EXPECT_EQ(fit(kInfiniteOrder), std::pair(6.0, 20.0));
}

TEST(Minkowski, AtAnyOrderNoNearbyCenterCostsLess) {
  const Matrix values = NormalMatrix(101, 1, 1).array().exp();
  for (const double order : {1.1, 1.5, 2.7, 3.0, 16.0}) {
    const auto cost = [&](double center) { return (values.array() - center).abs().pow(order).sum(); };
    const auto found = Must(RunMinkowskiOn(values, {.clusters = 1, .order = order}));
    const double center = found.centers(0, 0);
    EXPECT_NEAR(found.objective / cost(center), 1, 1e-9) << order;
    EXPECT_LT(cost(center), std::min(cost(center - 1e-4), cost(center + 1e-4))) << order;
  }
}

TEST(Minkowski, FeatureWeightsDecideWhichColumnSplitsTheRowsAndTheSavedModelAgrees) {
  const Matrix values{{0, 0}, {0, 10}, {1, 0}, {1, 10}};
  akin::Run run;
  for (const double order : {1.0, 1.5, kInfiniteOrder}) {
    const auto found = Must(RunMinkowskiOn(values, {.clusters = 2, .order = order, .feature_weights = {1000, 1}}));
    EXPECT_TRUE(SameGroups(found.assignments.labels, {0, 0, 1, 1}));
    EXPECT_TRUE(
        SameGroups(Must(RunMinkowskiOn(values, {.clusters = 2, .order = order})).assignments.labels, {0, 1, 0, 1}));
    const auto placed = Must(LoadMinkowskiModel(found.model->Save())->Place(DensePoints<double>(values), run));
    EXPECT_EQ(placed.labels, found.assignments.labels);
  }
}

TEST(Minkowski, BadOrdersAndFeatureWeightsAreNamed) {
  const Matrix values{{0, 0}, {1, 1}};
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_THAT(RunMinkowskiOn(values, {.clusters = 2, .order = 0.5}), FailsWith(kInvalid, "order is 0.5"));
  EXPECT_THAT(RunMinkowskiOn(values, {.clusters = 2, .feature_weights = {1}}), FailsWith(kInvalid, "for 2 features"));
  EXPECT_THAT(RunMinkowskiOn(values, {.clusters = 2, .feature_weights = {0, 0}}), FailsWith(kInvalid, "not all 0"));
}

TEST(Minkowski, MediansAreThoseOfASortWithTiesWeightsAndFarValues) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const RowIndex rows = 1 + random.Below(700);
    Matrix values = NormalMatrix(rows, 3, seed);
    values.col(1) = (2 * values.col(1)).array().round();
    values(0, 2) = 1e9;
    std::vector<double> weights(rows);
    for (double& weight : weights) weight = static_cast<double>(1 + random.Below(seed % 2 == 0 ? 1 : 3));
    const Matrix centers = Must(RunMinkowskiOn(values, {.clusters = 1, .order = 1, .weights = weights})).centers;
    for (int column = 0; column < 3; ++column) {
      std::vector<double> repeated;
      for (RowIndex row = 0; row < rows; ++row) {
        repeated.insert(repeated.end(), static_cast<size_t>(weights[row]), values(row, column));
      }
      std::ranges::sort(repeated);
      EXPECT_DOUBLE_EQ(centers(0, column), (repeated[(repeated.size() - 1) / 2] + repeated[repeated.size() / 2]) / 2)
          << "seed " << seed << ", column " << column;
    }
  }
}

}  // namespace
}  // namespace akin
