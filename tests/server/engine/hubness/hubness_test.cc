#include <algorithm>
#include <cmath>

#include "server/engine/core/parallel.h"
#include "server/engine/hubness/hub_clustering.h"
#include "server/engine/hubness/weighted_model.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/kmeans.h"
#include "tests/support/planted.h"
#include "tests/support/status.h"

namespace akin {
namespace {

using Dense = DensePoints<double>;
using testing::ElementsAre;

// Row 0 is at the origin, and row i lies 1 + i / 100 out along axis i, so each one's nearest row is row 0.
Matrix Star(int rows) {
  Matrix star = Matrix::Zero(rows, rows);
  for (int row = 1; row < rows; ++row) star(row, row) = 1 + (row / 100.0);
  return star;
}

TEST(HubnessTest, CenterOfAStarIsItsHubAndTheFarthestTipItsOutlier) {
  akin::Run run;
  for (const double scale : {1e-25, 1.0, 1e25}) {
    const Hubness found = Must(MeasureHubness(Dense(scale * Star(10)), 1, run));
    EXPECT_THAT(found.occurrences, ElementsAre(9, 1, 0, 0, 0, 0, 0, 0, 0, 0));
    EXPECT_THAT(found.hubs, ElementsAre(0));
    EXPECT_THAT(found.outliers, ElementsAre(9));
    EXPECT_NEAR(found.skewness, 50.4 / std::pow(7.2, 1.5), 1e-12);  // The moments of 8, 0 and eight times -1.
  }
}

TEST(HubnessTest, SkewnessGrowsWithDimension) {
  akin::Run run;
  EXPECT_LT(Must(MeasureHubness(Dense(NormalMatrix(800, 3, 1)), 10, run)).skewness, 0.3);
  EXPECT_GT(Must(MeasureHubness(Dense(NormalMatrix(800, 100, 1)), 10, run)).skewness, 2);
}

TEST(HubnessTest, FarRowOfLargeDataIsItsFirstOutlier) {
  Matrix rows = NormalMatrix(21000, 4, 2);
  rows(123, 0) = 100;
  akin::Run run;
  const Hubness found = Must(MeasureHubness(Dense(rows), 10, run));
  EXPECT_EQ(found.outliers.at(0), 123);
  EXPECT_EQ(Eigen::ArrayXi::Map(found.occurrences.data(), 21000).sum(), 210000);
}

TEST(HubnessTest, SilhouettePartsAreMeansOverEachKindOfRow) {
  const Dense points(Matrix{{0}, {1}, {10}, {14}});
  akin::Run run;
  const auto kinds = Must(MeasureSilhouetteByKind(points, {.hubs = {1}, .outliers = {3}}, Labels{0, 0, 1, 1}, 2, run));
  EXPECT_NEAR(kinds.hubs.own, 1, 1e-5);
  EXPECT_NEAR(kinds.hubs.nearest, 11, 1e-5);
  EXPECT_NEAR(kinds.outliers.silhouette, 1 - (4 / 13.5), 1e-5);
  EXPECT_EQ(kinds.regular.rows, 2);
  EXPECT_NEAR(kinds.regular.nearest, (12 + 9.5) / 2, 1e-5);
}

TEST(HubnessTest, SparseRowsTooWideToCopyAreSearchedInTheirPrincipalComponents) {
  akin::Run run;
  const Hubness found = Must(MeasureHubness(PlantedTerms(600, 30000, 3), 5, run));
  EXPECT_EQ(found.components, 256);
  EXPECT_EQ(found.occurrences.size(), 600);
}

class EachHubMethod : public testing::TestWithParam<std::tuple<HubMethod, bool>> {
 protected:
  static HubOptions Options(int clusters) {
    return {.method = std::get<0>(GetParam()), .clusters = clusters, .local = std::get<1>(GetParam()), .restarts = 4};
  }

  akin::Run run_;
};

INSTANTIATE_TEST_SUITE_P(All, EachHubMethod,
                         testing::Combine(testing::Values(HubMethod::kKHubs, HubMethod::kHpc, HubMethod::kHpkm,
                                                          HubMethod::kWeightedHubs),
                                          testing::Bool()));

TEST_P(EachHubMethod, SettlesOnPlantedClustersAndItsSavedModelPlacesNewRows) {
  const HubClustering found = Must(ClusterByHubs(Dense(PlantedClusters(150, 30, 3, 12, 2)), Options(3), run_));
  EXPECT_EQ(Recovery(found.assignments.labels, 3), 1);
  EXPECT_LT(found.iterations, 30);
  const Parameters saved = found.model->Save();
  const auto model = saved.kind == kCenterModelKind ? LoadCenterModel(saved) : LoadWeightedModel(saved);
  EXPECT_EQ(Must(model->Place(Dense(PlantedClusters(150, 30, 3, 12, 3)), run_)).labels, found.assignments.labels);
}

TEST_P(EachHubMethod, GivesSparseRowsTheClustersOfTheirDenseForm) {
  const SparsePoints sparse = PlantedTerms(60, 500, 3);
  Matrix scratch;
  const Dense dense(sparse.Read({0, 60}, scratch));
  HubOptions options = Options(3);
  options.restarts = 1;
  const HubClustering found = Must(ClusterByHubs(sparse, options, run_));
  EXPECT_GT(Recovery(found.assignments.labels, 3), 0.3);
  EXPECT_NEAR(found.objective, Must(ClusterByHubs(dense, options, run_)).objective, 1e-6);
}

TEST_P(EachHubMethod, HandlesOneRowAndRepeatedRows) {
  EXPECT_THAT(Must(ClusterByHubs(Dense(Matrix::Ones(1, 3)), Options(1), run_)).assignments.labels, ElementsAre(0));
  const Dense points(Matrix(NormalMatrix(3, 5, 4).replicate(20, 1)));
  EXPECT_EQ(Recovery(Must(ClusterByHubs(points, Options(3), run_)).assignments.labels, 3), 1);
  EXPECT_THAT(ClusterByHubs(points, Options(4), run_), FailsWith(absl::StatusCode::kInvalidArgument, "3"));
}

TEST_P(EachHubMethod, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Dense points(PlantedClusters(2100, 4, 2, 2, 5));
  HubOptions options = Options(2);
  options.restarts = 1;
  options.max_rounds = 4;
  double objectives[2];
  for (const int threads : {1, 2}) {
    WithThreads(threads, [&] { objectives[threads - 1] = Must(ClusterByHubs(points, options, run_)).objective; });
  }
  EXPECT_EQ(objectives[0], objectives[1]);
}

TEST_P(EachHubMethod, StopsWhenCancelledAtItsFirstRound) {
  bool started = false;
  akin::Run run([&] { return started; }, [&](std::string_view stage, double) { started |= stage == "Following hubs"; });
  EXPECT_THAT(ClusterByHubs(Dense(NormalMatrix(50, 5, 6)), Options(3), run),
              FailsWith(absl::StatusCode::kCancelled, ""));
}

TEST(HubClusteringTest, PrototypeOfKHubsAndHpcIsTheGreatestHubOfItsCluster) {
  const Dense points(PlantedClusters(200, 40, 4, 3, 7));
  akin::Run run;
  for (const HubMethod method : {HubMethod::kKHubs, HubMethod::kHpc}) {
    const HubClustering found = Must(ClusterByHubs(points, {.method = method, .clusters = 4}, run));
    std::vector<int> greatest(4, -1);
    std::vector<int> chosen(4, -2);
    for (int row = 0; row < 200; ++row) {
      const int cluster = found.assignments.labels[row];
      greatest[cluster] = std::max(greatest[cluster], found.hubness.occurrences[row]);
      if (points.values().row(row) == found.prototypes.row(cluster)) chosen[cluster] = found.hubness.occurrences[row];
    }
    EXPECT_EQ(chosen, greatest);
  }
}

TEST(HubClusteringTest, HpkmEndsAtAFixedPointOfKMeans) {
  const Dense points(PlantedClusters(300, 20, 4, 3, 8));
  akin::Run run;
  const HubClustering found = Must(ClusterByHubs(points, {.clusters = 4}, run));
  const auto kmeans = Must(KMeans(points, {.clusters = 4, .tolerance = 0, .initial_centers = found.prototypes}, run));
  EXPECT_EQ(kmeans.assignments.labels, found.assignments.labels);
  EXPECT_NEAR(kmeans.objective, found.objective, 1e-5 * found.objective);
}

TEST(HubClusteringTest, WeightedHubsRecoversClustersAmongLoudNoiseFeaturesThatKMeansMisses) {
  Matrix rows = PlantedClusters(300, 30, 3, 6, 9);
  rows.rightCols(5) *= 6;
  rows.col(10).setConstant(0.1);
  const Dense points(rows);
  akin::Run run;
  EXPECT_LT(Recovery(Must(KMeans(points, {.clusters = 3, .restarts = 10}, run)).assignments.labels, 3), 0.2);
  const HubClustering found = Must(ClusterByHubs(points, {.method = HubMethod::kWeightedHubs, .clusters = 3}, run));
  EXPECT_GT(Recovery(found.assignments.labels, 3), 0.95);
  EXPECT_LT(found.weights.rightCols(5).maxCoeff(), 0.1 * found.weights.leftCols(3).minCoeff());
  EXPECT_EQ(found.weights.col(10).norm(), 0);
  EXPECT_NEAR(found.weights.row(0).sum(), 1, 1e-12);
}

TEST(HubClusteringTest, OutliersDoNotMoveTheCentersOfWeightedHubs) {
  akin::Run run;
  const auto found = Must(ClusterByHubs(Dense(Star(10)), {HubMethod::kWeightedHubs, 1, 0, 1}, run));
  EXPECT_EQ(found.prototypes(0, 9), 0);
  EXPECT_NEAR(found.prototypes(0, 8), 1.08 / 9, 1e-12);
}

}  // namespace
}  // namespace akin
