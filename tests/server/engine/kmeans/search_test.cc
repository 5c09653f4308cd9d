#include "server/engine/kmeans/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

#include "server/engine/kmeans/cells.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/local_search.h"
#include "server/engine/kmeans/ward.h"
#include "tests/server/engine/kmeans/samples.h"
#include "tests/support/status.h"

namespace akin {
namespace {

// In one dimension the best clusters are intervals, which dynamic programming finds.
double OptimumOnALine(Eigen::VectorXd values, int clusters) {
  std::sort(values.begin(), values.end());
  std::vector<double> best(values.size() + 1, std::numeric_limits<double>::infinity());
  best[0] = 0;
  for (int k = 0; k < clusters; ++k) {
    for (RowIndex end = values.size(); end > 0; --end) {
      double sum = 0;
      double squares = 0;
      for (RowIndex first = end - 1; first >= 0; --first) {
        const double value = values.data()[first];
        sum += value;
        squares += value * value;
        best[end] = std::min(best[end], best[first] + squares - (sum * sum / static_cast<double>(end - first)));
      }
    }
  }
  return best.back();
}

TEST(KMeansSearch, ComesWithinATenthOfAPercentOfTheProvenOptimumOnALine) {
  akin::Run run;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const Matrix values = Blobs(2000, 1, 25, 20, seed);
    const auto found = Must(KMeansSearch(DensePoints<double>(values), {.clusters = 12, .seed = seed}, run));
    EXPECT_NEAR(found.objective / OptimumOnALine(values.col(0), 12), 1, 1e-3);
  }
}

TEST(KMeansSearch, BeatsTenStartsOfKMeansWithManyClustersEvenAtLittleEffort) {
  akin::Run run;
  const DensePoints<double> points(Blobs(3000, 50, 150, 1));
  EXPECT_LT(Must(KMeansSearch(points, {.clusters = 150, .effort = 0.1}, run)).objective,
            Must(KMeans(points, {.clusters = 150, .restarts = 10}, run)).objective);
}

TEST(LocalSearch, LeavesAPartitionAtWhichLloydStops) {
  // 4 is nearer to the mean of {0, 4} than to 7, yet {0}, {4, 7} costs 4.5 against 8.
  const Matrix values{{0}, {4}, {7}};
  const DensePoints<double> dense(values);
  const SparsePoints sparse = AsSparse(values);
  for (const Points* points : std::initializer_list<const Points*>{&dense, &sparse}) {
    const auto packed = Must(Pack(*points, {}, 2, Precision::kFloat, {}));
    EXPECT_EQ(Must(LocalSearch(*packed, Matrix{{2}, {7}}, {}, {})).objective, 4.5);
  }
}

TEST(Cells, KeepTheWeightTheMeanAndTheScatterOfTheRows) {
  const Matrix values = Blobs(5000, 3, 7, 4);
  akin::Run run;
  const CellMeans cells = Must(Summarize(DensePoints<double>(values), {}, 50, 300, run));
  ASSERT_EQ(cells.means.rows(), 50);
  const auto weights = Eigen::VectorXd::Map(cells.weights.data(), 50);
  const Eigen::RowVectorXd mean = values.colwise().mean();
  EXPECT_EQ(weights.sum(), 5000);
  EXPECT_NEAR(cells.error + (cells.means.rowwise() - mean).rowwise().squaredNorm().dot(weights),
              SumOfSquares(values, Labels(5000)), 1e-6);
}

TEST(WardMerge, PrefersLightCentersToNearOnes) {
  EXPECT_EQ(WardMerge(Matrix{{0}, {2}, {10}, {14}}, Eigen::Vector4d(100, 100, 1, 3), 3), (Matrix{{0}, {2}, {13}}));
}

TEST(LabelRows, MovesACenterThatHasNoRowsOntoTheFarthestRow) {
  akin::Run run;
  const auto found = Must(LabelRows(DensePoints<double>(Matrix{{0}, {1}, {9}}), {}, Matrix{{0}, {100}}, run));
  EXPECT_EQ(found.assignments.labels, (Labels{0, 0, 1}));
  EXPECT_EQ(found.objective, 1);
}

}  // namespace
}  // namespace akin
