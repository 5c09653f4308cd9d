#include "server/engine/core/parallel.h"
#include "server/engine/metrics/compactness.h"
#include "server/engine/metrics/silhouette.h"
#include "tests/server/engine/features/tables.h"

namespace akin {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

struct Waves {
  explicit Waves(int rows = 300) : values(rows, 5) {
    constexpr int kCycle[] = {0, 1, 3, 2, 2, 3, 1};
    for (int i = 0; i < rows; ++i) {
      labels.push_back(kCycle[i % 7]);
      for (int j = 0; j < 5; ++j) values(i, j) = std::sin(0.7 * (i + 1) * (j + 1)) + (labels[i] * (j % 2));
    }
  }

  std::vector<std::shared_ptr<const Points>> DenseAndSparse() const {
    return {std::make_shared<DensePoints<double>>(values), std::make_shared<SparsePoints>(SparseOf(values), 5)};
  }

  Matrix values;
  Labels labels;
};

Silhouette SilhouetteOf(const Matrix& values, const Labels& labels, int clusters,
                        const SilhouetteOptions& options = {}) {
  Run run;
  return Must(MeasureSilhouette(DensePoints<double>(values), labels, clusters, options, run));
}

TEST(Silhouette, MatchesScikitLearn) {
  const Waves data;
  akin::Run run;
  for (const auto& points : data.DenseAndSparse()) {
    const Silhouette silhouette = Must(MeasureSilhouette(*points, data.labels, 4, {}, run));
    EXPECT_FALSE(silhouette.sampled);
    EXPECT_NEAR(silhouette.mean, 0.07272830520627566, 1e-5);
    EXPECT_THAT(silhouette.by_cluster, Pointwise(DoubleNear(1e-5), {0.12209419, 0.03174689, 0.02765962, 0.13361893}));
    EXPECT_NEAR(silhouette.by_row[0].value, -0.08251851, 1e-5);
    EXPECT_NEAR(silhouette.by_row[150].value, 0.12730265, 1e-5);
    EXPECT_NEAR(silhouette.by_row[299].value, -0.14192051, 1e-5);
  }
}

TEST(Silhouette, HandlesLoneRowsEmptyClustersAndUnlabelledRowsInAnyUnit) {
  for (const double unit : {1.0, 1e100, 1e-100}) {
    const Silhouette silhouette = SilhouetteOf(unit * ColumnOf({0, 1, 50, 4}), {0, 0, -1, 2}, 3);
    EXPECT_THAT(silhouette.by_cluster, Pointwise(DoubleNear(1e-6), {((3.0 / 4) + (2.0 / 3)) / 2, 0.0, 0.0}));
    EXPECT_EQ(silhouette.by_row.back().row, 3);
  }
  EXPECT_THAT(SilhouetteOf(ColumnOf({0, 1, 4}), {0, 0, 1}, 2).by_row[0], testing::FieldsAre(0, 0.75, 1, 4));
  EXPECT_EQ(SilhouetteOf(ColumnOf({0, 1}), {0, 0}, 1).mean, 0);
}

TEST(Silhouette, ASampleIsMarkedIsCloseAndCoversASmallCluster) {
  Waves data(4000);
  for (const int row : {10, 2000, 3000}) {
    data.labels[row] = 4;
    data.values.row(row).array() += 100;
  }
  const Silhouette exact = SilhouetteOf(data.values, data.labels, 5);
  const Silhouette sampled = SilhouetteOf(data.values, data.labels, 5, {.max_work = 1e7});
  EXPECT_TRUE(sampled.sampled && !exact.sampled);
  EXPECT_LT(sampled.by_row.size(), 1000);
  EXPECT_THAT(sampled.by_cluster, Pointwise(DoubleNear(0.03), exact.by_cluster));
}

TEST(Silhouette, IsTheSameOnAnyNumberOfThreads) {
  const Waves data(1500);
  double means[2];
  for (const int i : {0, 1})
    WithThreads(1 + (3 * i), [&] { means[i] = SilhouetteOf(data.values, data.labels, 4).mean; });
  EXPECT_EQ(means[0], means[1]);
}

TEST(Compactness, MatchesScikitLearn) {
  const Waves data;
  akin::Run run;
  for (const auto& points : data.DenseAndSparse()) {
    const Compactness compactness = Must(MeasureCompactness(*points, data.labels, 5, run, 2));
    EXPECT_NEAR(compactness.objective, 751.4489874752891, 1e-4);
    EXPECT_NEAR(compactness.davies_bouldin, 2.187668148058739, 1e-6);
    EXPECT_THAT(compactness.sizes, ElementsAre(43, 85, 86, 86, 0));
    const std::vector<std::vector<RowIndex>> nearest = {{210, 35}, {183, 8}, {192, 17}, {201, 26}, {}};
    EXPECT_EQ(compactness.typical_rows, nearest);
  }
}

}  // namespace
}  // namespace akin
