// What must hold for every sum-of-squares method.

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/incremental.h"
#include "server/engine/kmeans/minkowski.h"
#include "server/engine/kmeans/partial_merge.h"
#include "server/engine/kmeans/search.h"
#include "tests/server/engine/kmeans/samples.h"
#include "tests/support/status.h"

namespace akin {
namespace {

using Weights = std::span<const double>;
using Outcome = absl::StatusOr<Clustering>;

struct NamedMethod {
  std::string name;
  std::function<Outcome(const Points&, int, Weights, Run&)> find;
};

void PrintTo(const NamedMethod& method, std::ostream* out) { *out << method.name; }

NamedMethod Incremental(const char* name, IncrementalMethod method, Starter starter = Starter::kRows) {
  return {name, [=](const Points& points, int k, Weights weights, Run& run) -> Outcome {
            const IncrementalOptions options{
                .clusters = k, .method = method, .starter = starter, .candidates = 8, .weights = weights};
            ASSIGN_OR_RETURN(const Sweep sweep, SweepClusters(points, options, run));
            return sweep.clustering;
          }};
}

std::vector<NamedMethod> AllMethods() {
  constexpr auto kDc = IncrementalMethod::kDifferenceOfConvex;
  return {
      {"KMeans",
       [](const Points& points, int k, Weights weights, Run& run) -> Outcome {
         return KMeans(points, {.clusters = k, .restarts = 5, .tolerance = 0, .weights = weights}, run);
       }},
      {"Search",
       [](const Points& points, int k, Weights weights, Run& run) -> Outcome {
         return KMeansSearch(points, {.clusters = k, .weights = weights}, run);
       }},
      {"PartialMerge",
       [](const Points& points, int k, Weights weights, Run& run) -> Outcome {
         return PartialMerge(points, {.clusters = k, .chunk_rows = 400, .weights = weights}, run);
       }},
      {"Minkowski",
       [](const Points& points, int k, Weights weights, Run& run) -> Outcome {
         return MinkowskiKMeans(points, {.clusters = k, .order = 2, .weights = weights}, run);
       }},
      Incremental("Global", IncrementalMethod::kGlobal),
      Incremental("ModifiedGlobal", IncrementalMethod::kModifiedGlobal),
      Incremental("Dc", kDc),
      Incremental("DcGenetic", kDc, Starter::kGenetic),
      Incremental("DcParticleSwarm", kDc, Starter::kParticleSwarm),
      Incremental("DcAntColony", kDc, Starter::kAntColony),
      Incremental("DcBeeColony", kDc, Starter::kBeeColony),
      Incremental("DcCuckoo", kDc, Starter::kCuckoo),
  };
}

class EveryMethod : public testing::TestWithParam<NamedMethod> {
 protected:
  static Outcome Find(const Points& points, int clusters, Weights weights = {}) {
    akin::Run run;
    return GetParam().find(points, clusters, weights, run);
  }
  static Outcome Find(const Matrix& values, int clusters, Weights weights = {}) {
    return Find(DensePoints<double>(values), clusters, weights);
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryMethod, testing::ValuesIn(AllMethods()),
                         [](const auto& method) { return method.param.name; });

TEST_P(EveryMethod, FindsSeparateGroupsInDenseAndSparseRowsAndReportsTheirSumOfSquares) {
  const Matrix values = Blobs(3000, 4, 5, 30);
  const Labels truth = BlobLabels(3000, 5);
  akin::Run run;
  for (const Clustering& found : {Must(Find(values, 5)), Must(Find(AsSparse(values), 5))}) {
    EXPECT_TRUE(SameGroups(found.assignments.labels, truth));
    EXPECT_NEAR(found.objective / SumOfSquares(values, truth), 1, 1e-4);
    EXPECT_EQ(Must(found.model->Place(DensePoints<double>(values), run)).labels, found.assignments.labels);
  }
}

TEST_P(EveryMethod, ManyDuplicatesLeaveNoClusterEmptyAndCountOnce) {
  Matrix values = Matrix::Constant(3000, 2, 0.1);
  for (int i = 1; i <= 5; ++i) values(500 * i, 0) = i;
  const Clustering found = Must(Find(values, 6));
  EXPECT_EQ(CountClusters(found.assignments.labels), 6);
  EXPECT_NEAR(found.objective, 0, 1e-20);
  EXPECT_THAT(Find(values, 7),
              FailsWith(absl::StatusCode::kInvalidArgument, "k is 7, but the data has only 6 distinct"));
}

TEST_P(EveryMethod, AFarOutlierGetsItsOwnClusterAndLeavesTheOthersAlone) {
  for (const double far : {1e7, 1e18, 1e100}) {
    Matrix values = Blobs(2500, 3, 3, 30);
    Labels truth = BlobLabels(2500, 3);
    values(77, 1) = far;
    truth[77] = 3;
    EXPECT_TRUE(SameGroups(Must(Find(values, 4)).assignments.labels, truth)) << far;
  }
}

TEST_P(EveryMethod, NeitherAnOffsetOfABillionNorTinyUnitsLoseAnything) {
  const Matrix values = Blobs(600, 3, 4, 30);
  const Labels truth = BlobLabels(600, 4);
  const Clustering shifted = Must(Find(Matrix(values.array() + 1e9), 4));
  EXPECT_TRUE(SameGroups(shifted.assignments.labels, truth));
  EXPECT_NEAR(shifted.objective / SumOfSquares(values, truth), 1, 1e-6);
  EXPECT_TRUE(SameGroups(Must(Find(Matrix(values * 1e-40), 4)).assignments.labels, truth));
}

TEST_P(EveryMethod, OneClusterHasTheWholeScatterAndOneForEachRowHasNone) {
  const Matrix values = NormalMatrix(20, 2, 1);
  EXPECT_NEAR(Must(Find(values, 1)).objective, SumOfSquares(values, Labels(20)), 1e-5);
  const Clustering singles = Must(Find(values, 20));
  EXPECT_EQ(CountClusters(singles.assignments.labels), 20);
  EXPECT_EQ(singles.objective, 0);
}

TEST_P(EveryMethod, AConstantColumnChangesNothing) {
  Matrix values = Blobs(600, 4, 3, 30);
  values.col(2).setConstant(7.3);
  EXPECT_TRUE(SameGroups(Must(Find(values, 3)).assignments.labels, BlobLabels(600, 3)));
}

TEST_P(EveryMethod, AWeightCountsAsThatManyRowsAndZeroAsNone) {
  // Unweighted, 1000 would be a cluster, and without it {0, 4} would be.
  const Clustering found = Must(Find(Matrix{{0}, {4}, {10}, {1000}}, 2, std::vector<double>{30, 10, 1, 0}));
  EXPECT_TRUE(SameGroups(found.assignments.labels, {0, 1, 1, 1}));
  EXPECT_NEAR(found.objective, 36 * 10.0 / 11, 1e-4);
}

TEST_P(EveryMethod, OneAndTwoThreadsGiveTheSameBits) {
  const Matrix values = Blobs(5000, 3, 9, 2);
  Clustering found[2];
  for (const int threads : {1, 2}) WithThreads(threads, [&] { found[threads - 1] = Must(Find(values, 5)); });
  EXPECT_EQ(found[0].objective, found[1].objective);
  EXPECT_EQ(found[0].assignments.labels, found[1].assignments.labels);
  EXPECT_EQ(found[0].assignments.confidence, found[1].assignments.confidence);
}

TEST_P(EveryMethod, StopsAtWhateverMomentItIsCancelled) {
  const DensePoints<double> points(Blobs(2500, 2, 9, 2));
  for (int moment = 0; moment < 400; moment += 1 + (moment / 3)) {
    std::atomic<int> asked = 0;
    akin::Run run([&] { return asked++ >= moment; }, nullptr);
    const Outcome outcome = GetParam().find(points, 3, {}, run);
    EXPECT_EQ(outcome.status().code(), asked > moment ? absl::StatusCode::kCancelled : absl::StatusCode::kOk) << moment;
  }
}

}  // namespace
}  // namespace akin
