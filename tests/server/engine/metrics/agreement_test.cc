#include "server/engine/metrics/agreement.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "server/engine/core/random.h"
#include "server/engine/metrics/assignment.h"

namespace akin {
namespace {

TEST(Agreement, MatchesScikitLearnAndLeavesOutUnlabelledRows) {
  const Labels classes = {7, 7, 7, 7, 3, 3, 3, 100, 100, 100, 100, 3, 7, 100, -1, -1};
  const Labels clusters = {5, 5, 5, 0, 0, 0, 9, 9, 9, 9, 2, 0, 5, 2, 5, 8};
  const Agreement agreement = MeasureAgreement(classes, clusters);
  EXPECT_EQ(agreement.rows, 14);
  EXPECT_NEAR(agreement.ari, 0.4435146443514644, 1e-12);
  EXPECT_NEAR(agreement.nmi, 0.6314848565556622, 1e-12);
  EXPECT_NEAR(agreement.accuracy, 0.7142857142857143, 1e-12);
  EXPECT_NEAR(agreement.by_class.precision, 0.8333333333333334, 1e-12);
  EXPECT_NEAR(agreement.by_class.recall, 0.7166666666666667, 1e-12);
  EXPECT_NEAR(agreement.by_class.f, 0.7685185185185185, 1e-12);
  // pair_confusion_matrix is [[118, 12], [26, 26]].
  EXPECT_NEAR(agreement.by_pair.precision, 26.0 / 38, 1e-12);
  EXPECT_NEAR(agreement.by_pair.recall, 26.0 / 52, 1e-12);
  EXPECT_NEAR(agreement.by_pair.f, 52.0 / 90, 1e-12);
  ASSERT_EQ(agreement.classes.size(), 3);
  EXPECT_THAT(agreement.classes[2],
              testing::FieldsAre(100, 5, 9, testing::FieldsAre(0.75, 0.6, testing::DoubleEq(2.0 / 3))));
}

TEST(Agreement, TrivialPartitionsScoreAsInScikitLearn) {
  const Labels together = {0, 0, 0};
  const Labels apart = {0, 1, 2};
  for (const Labels& labels : {together, apart}) {
    EXPECT_EQ(MeasureAgreement(labels, labels).ari, 1);
    EXPECT_EQ(MeasureAgreement(labels, labels).nmi, 1);
  }
  EXPECT_EQ(MeasureAgreement(together, apart).ari, 0);
  EXPECT_NEAR(MeasureAgreement(together, apart).nmi, 0, 1e-15);
  EXPECT_EQ(MeasureAgreement(Labels{-1}, Labels{0}).rows, 0);
}

TEST(Agreement, CopesWithAHundredThousandClasses) {
  // Each cluster has one row of each of two classes, in a chain.
  Labels classes(200000);
  Labels clusters(200000);
  for (int row = 0; row < 200000; ++row) {
    classes[row] = row / 2;
    clusters[row] = (row + 1) / 2;
  }
  EXPECT_EQ(MeasureAgreement(classes, clusters).accuracy, 0.5);
}

TEST(Agreement, CopesWithVeryManyClassesThatAreUnrelatedToTheClusters) {
  Random random(1);
  Labels classes(300000);
  Labels clusters(300000);
  for (int row = 0; row < 300000; ++row) {
    classes[row] = static_cast<std::int32_t>(random.Below(30000));
    clusters[row] = static_cast<std::int32_t>(random.Below(30000));
  }
  // Nearly every class is matched, by one of its ten rows.
  EXPECT_NEAR(MeasureAgreement(classes, clusters).accuracy, 0.1, 1e-3);
}

double CheapestByBruteForce(const Matrix& costs) {
  std::vector<int> order(std::max(costs.rows(), costs.cols()));
  std::iota(order.begin(), order.end(), 0);
  double best = 1e9;
  do {
    double total = 0;
    for (int row = 0; row < costs.rows(); ++row) total += order[row] < costs.cols() ? costs(row, order[row]) : 0;
    best = std::min(best, total);
  } while (std::ranges::next_permutation(order).found);
  return best;
}

TEST(Assignment, CostsWhatBruteForceFinds) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Matrix costs(1 + random.Below(6), 1 + random.Below(6));
    for (int i = 0; i < costs.size(); ++i)
      costs.data()[i] = trial % 2 == 0 ? random.Normal() : static_cast<double>(random.Below(3));
    const std::vector<int> columns = CheapestAssignment(costs);
    std::set<int> used;
    double total = 0;
    for (int row = 0; row < costs.rows(); ++row) {
      if (columns[row] == kUnmatched) continue;
      EXPECT_TRUE(used.insert(columns[row]).second);
      total += costs(row, columns[row]);
    }
    EXPECT_EQ(used.size(), std::min(costs.rows(), costs.cols()));
    EXPECT_NEAR(total, CheapestByBruteForce(costs), 1e-9) << costs;
  }
}

}  // namespace
}  // namespace akin
