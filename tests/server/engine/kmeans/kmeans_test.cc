#include "server/engine/kmeans/kmeans.h"

#include <gtest/gtest.h>

#include <limits>

#include "server/engine/kmeans/center_model.h"
#include "tests/server/engine/kmeans/samples.h"
#include "tests/support/status.h"

namespace akin {
namespace {

template <typename Rows>
absl::StatusOr<CenterClustering> RunKMeans(const Rows& rows, const KMeansOptions& options) {
  Run run;
  return KMeans(rows, options, run);
}

Labels PlainNearest(const Matrix& values, const Matrix& centers) {
  Labels labels(values.rows());
  for (RowIndex row = 0; row < values.rows(); ++row) {
    (centers.rowwise() - values.row(row)).rowwise().squaredNorm().minCoeff(&labels[row]);
  }
  return labels;
}

TEST(KMeans, FollowsTheTextbookIterationOnNarrowWideAndSparseRows) {
  for (const int columns : {3, 70}) {
    const Matrix values = Blobs(2100, columns, 20, 0.7).cast<float>().cast<double>();
    const KMeansOptions options{
        .clusters = 33, .max_iterations = 4, .tolerance = 0, .initial_centers = values.topRows(33)};
    Matrix centers = options.initial_centers;
    for (int i = 0; i < options.max_iterations; ++i) centers = MeansOf(values, PlainNearest(values, centers));
    for (const auto& found : {Must(RunKMeans(values, options)), Must(RunKMeans(AsSparse(values), options))}) {
      EXPECT_TRUE(found.centers.isApprox(centers, 1e-9));
      EXPECT_EQ(found.assignments.labels, PlainNearest(values, centers));
      EXPECT_EQ(found.iterations, 4);
    }
  }
}

TEST(KMeans, SkippingCentersThatStandStillChangesNothing) {
  for (const int columns : {2, 48}) {
    // Most columns are all but constant, so that rows keep moving for many iterations.
    Matrix values = 0.01 * NormalMatrix(1500, columns, 1);
    values.leftCols(2) *= 100;
    values = values.cast<float>().cast<double>();
    const KMeansOptions options{
        .clusters = 130, .max_iterations = 8, .tolerance = 0, .initial_centers = values.topRows(130)};
    Matrix centers = options.initial_centers;
    for (int i = 0; i < options.max_iterations; ++i) centers = MeansOf(values, PlainNearest(values, centers));
    EXPECT_TRUE(Must(RunKMeans(values, options)).centers.isApprox(centers, 1e-9));
    EXPECT_TRUE(Must(RunKMeans(AsSparse(values), options)).centers.isApprox(centers, 1e-9));
  }
}

TEST(KMeans, StopsWhenTheShiftIsWithinTheToleranceOfTheVariance) {
  // The variance is 26, and the first iteration shifts the centers by 1 + 1.
  const Matrix values{{0}, {2}, {10}, {12}};
  KMeansOptions options{.clusters = 2, .tolerance = 2.01 / 26, .initial_centers = Matrix{{0}, {10}}};
  EXPECT_EQ(Must(RunKMeans(values, options)).iterations, 1);
  options.tolerance = 1.99 / 26;
  EXPECT_EQ(Must(RunKMeans(values, options)).iterations, 2);
}

TEST(KMeans, StartsThatNoRowIsNearestToStillGetRows) {
  const Matrix values = Blobs(300, 2, 4, 30);
  for (const double far : {1e3, 1e25}) {
    for (const int iterations : {0, 1, 50}) {
      const auto found = Must(RunKMeans(
          values, {.clusters = 4, .max_iterations = iterations, .initial_centers = Matrix::Constant(4, 2, far)}));
      EXPECT_EQ(CountClusters(found.assignments.labels), 4);
      EXPECT_EQ(found.assignments.labels, PlainNearest(values, found.centers));
    }
  }
}

TEST(KMeans, AnOutlierThatPassesThroughAClusterLeavesItsMeanIntact) {
  const Matrix values{{1}, {2}, {3}, {1e18}, {1.5e18}};
  const auto found = Must(RunKMeans(values, {.clusters = 2, .tolerance = 0, .initial_centers = Matrix{{2}, {2.2e18}}}));
  EXPECT_EQ(found.centers, (Matrix{{2}, {1.25e18}}));
}

TEST(KMeans, RestartsKeepTheBestRun) {
  const Matrix values = Blobs(600, 2, 30, 10);
  EXPECT_LT(Must(RunKMeans(values, {.clusters = 20, .restarts = 10})).objective,
            Must(RunKMeans(values, {.clusters = 20})).objective);
}

TEST(KMeans, BadOptionsAndValuesAreNamed) {
  const Matrix values{{0, 1}, {2, 3}, {4, 5}};
  const auto invalid = [](const char* text) { return FailsWith(absl::StatusCode::kInvalidArgument, text); };
  EXPECT_THAT(RunKMeans(values, {.clusters = 0}), invalid("at least 1"));
  EXPECT_THAT(RunKMeans(values, {.clusters = 2, .tolerance = -1}), invalid("tolerance"));
  EXPECT_THAT(RunKMeans(values, {.clusters = 2, .initial_centers = Matrix{{1}, {2}}}),
              invalid("2 initial centers of 1"));
  EXPECT_THAT(RunKMeans(values, {.clusters = 2, .weights = std::vector{1.0, -2.0, 1.0}}), invalid("weight -2"));
  EXPECT_THAT(RunKMeans(values, {.clusters = 2, .weights = std::vector{1.0}}), invalid("1 weights for 3 rows"));
  EXPECT_THAT(RunKMeans(Matrix(0, 2), {.clusters = 1}), invalid("no rows"));
  for (const double value : {1e200, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THAT(RunKMeans(Matrix{{1}, {value}}, {.clusters = 1}), invalid("not finite"));
  }
}

TEST(CenterModel, ASavedModelPlacesRowsAloneTogetherOrSparseAsTheFitDid) {
  const Matrix values = Blobs(300, 5, 6, 3).cast<float>().cast<double>();
  const auto found = Must(RunKMeans(values, {.clusters = 6}));
  const auto model = LoadCenterModel(found.model->Save());
  akin::Run run;
  for (const Assignments& placed :
       {Must(model->Place(DensePoints<double>(values), run)), Must(model->Place(AsSparse(values), run))}) {
    EXPECT_EQ(placed.labels, found.assignments.labels);
    EXPECT_THAT(placed.confidence, testing::Pointwise(testing::FloatNear(1e-4), found.assignments.confidence));
  }
  EXPECT_EQ(Must(model->Place(DensePoints<double>(values.row(7)), run)).labels[0], found.assignments.labels[7]);
}

TEST(CenterModel, ConfidenceFallsFromOneAtACenterToZeroHalfwayToTheNext) {
  akin::Run run;
  const auto model = MakeCenterModel(Matrix{{0}, {10}});
  EXPECT_THAT(Must(model->Place(DensePoints<double>(Matrix{{0}, {2}, {5}}), run)).confidence,
              testing::ElementsAre(1, 0.75, 0));
}

}  // namespace
}  // namespace akin
