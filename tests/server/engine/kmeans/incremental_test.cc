#include "server/engine/kmeans/incremental.h"

#include <gtest/gtest.h>

#include "server/engine/kmeans/auxiliary.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/smoothing.h"
#include "tests/server/engine/kmeans/samples.h"
#include "tests/support/status.h"

namespace akin {
namespace {

Sweep MustSweep(const Matrix& values, const IncrementalOptions& options) {
  Run run;
  return Must(SweepClusters(DensePoints<double>(values), options, run));
}

TEST(Sweep, EachStepHasCentersThatGiveItsObjectiveAndCostsMoreThanTheLast) {
  const Matrix values = Blobs(4000, 2, 6, 10);
  const Sweep sweep = MustSweep(values, {.clusters = 6});
  ASSERT_EQ(sweep.steps.size(), 6);
  akin::Run run;
  for (int k = 2; k <= 6; ++k) {
    const SweepStep& step = sweep.steps[k - 1];
    const Labels labels = Must(MakeCenterModel(step.centers)->Place(DensePoints<double>(values), run)).labels;
    EXPECT_EQ(CountClusters(labels), k);
    EXPECT_NEAR(step.objective / SumOfSquares(values, labels), 1, 1e-4);
    EXPECT_LT(step.objective, sweep.steps[k - 2].objective);
    EXPECT_GT(step.evaluations, sweep.steps[k - 2].evaluations);
  }
}

TEST(Sweep, ChoosesTheNumberOfSeparateGroupsEvenWhenThereAreMany) {
  for (const int groups : {2, 7, 30}) {
    const Sweep sweep = MustSweep(Blobs(600, 10, groups, 10), {.clusters = 0, .candidates = 3});
    EXPECT_TRUE(SameGroups(sweep.clustering.assignments.labels, BlobLabels(600, groups))) << groups;
    EXPECT_GT(sweep.steps.size(), groups);
    EXPECT_LT(sweep.steps[groups].silhouette, sweep.steps[groups - 1].silhouette);
  }
}

TEST(Sweep, ChoosesOneClusterForRowsThatAreAllTheSame) {
  EXPECT_EQ(MustSweep(Matrix::Ones(9, 2), {.clusters = 0}).clustering.clusters, 1);
}

TEST(Auxiliary, IsTheObjectiveWithOneMoreCenterAndDescendsToTheMeanOfWhatItAttracts) {
  const DensePoints<double> points(Matrix{{0}, {1}, {8}, {10}, {15}});
  const auto packed = Must(Pack(points, {}, 1, Precision::kFloat, {}));
  const Auxiliary auxiliary(*packed, Matrix{{0}});
  EXPECT_EQ(auxiliary.Values(Matrix{{10}})[0], 0 + 1 + 4 + 0 + 25);
  Random random(1);
  EXPECT_EQ(Must(auxiliary.BestRows(1, random, {})), Matrix{{10}});
  EXPECT_NEAR(auxiliary.Descend(Matrix{{19}})[0], 11, 1e-9);
}

TEST(SmoothedObjective, HasTheGradientOfItsValueAndIsExactWithoutSmoothing) {
  const Matrix values = NormalMatrix(200, 3, 1);
  const DensePoints<double> points(values);
  const auto packed = Must(Pack(points, {}, 1, Precision::kDouble, {}));
  const Matrix centers = NormalMatrix(2, 3, 2);
  const Matrix step = 1e-6 * NormalMatrix(2, 3, 3);
  Matrix gradient;
  for (const Eigen::ArrayXd& ceilings : {Eigen::ArrayXd(Eigen::ArrayXd::Constant(200, 2)), Eigen::ArrayXd()}) {
    const SmoothedObjective smoothed{*packed, Eigen::ArrayXd::Constant(200, 0.5), ceilings};
    const double change = (smoothed(centers + step, gradient) - smoothed(centers - step, gradient)) / 2;
    smoothed(centers, gradient);
    EXPECT_NEAR(gradient.cwiseProduct(step).sum() / change, 1, 1e-5);
  }
  const Eigen::ArrayXd none;
  const SmoothedObjective exact{*packed, Eigen::ArrayXd::Zero(200), none};
  EXPECT_NEAR(exact(centers, gradient), SquaredDistances(values, centers).rowwise().minCoeff().sum(), 1e-9);
}

TEST(SmoothedObjective, IsMinimizedAtTheMeansOfSeparateGroups) {
  const Matrix values = Blobs(300, 2, 3, 30);
  const DensePoints<double> points(values);
  const auto packed = Must(Pack(points, {}, 1, Precision::kFloat, {}));
  const Matrix means = MeansOf(values, BlobLabels(300, 3));
  EXPECT_LT((MinimizeSmoothed(*packed, {}, means.array() + 2, {}) - means).norm(), 0.02);
}

TEST(Starters, EachFindsTheBottomOfABowlThatNoMemberStartsNear) {
  const auto bowl = [](const Matrix& points) -> Eigen::VectorXd { return points.rowwise().squaredNorm(); };
  const Matrix start = NormalMatrix(20, 4, 1).rowwise().normalized();
  for (const Starter starter :
       {Starter::kGenetic, Starter::kParticleSwarm, Starter::kAntColony, Starter::kBeeColony, Starter::kCuckoo}) {
    Random random(1);
    EXPECT_LT(MinimizeByPopulation(starter, bowl, start, 60, random).norm(), 0.05) << static_cast<int>(starter);
  }
}

}  // namespace
}  // namespace akin
