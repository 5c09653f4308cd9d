#include "server/engine/constraints/constrained_kmeans.h"

#include "server/engine/constraints/metric_model.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/metrics/agreement.h"
#include "tests/server/engine/constraints/true_pairs.h"
#include "tests/server/engine/kmeans/samples.h"
#include "tests/support/status.h"

namespace akin {
namespace {

using ConstrainedMethod = decltype(&PckMeans);

Clustering Fitted(ConstrainedMethod method, const Matrix& rows, const std::vector<PairConstraint>& pairs,
                  const ConstrainedOptions& options) {
  Run run;
  return Must(method(DensePoints<double>(rows), pairs, options, run));
}

// Two classes that differ in column 0 alone, while the others are noise that is far wider.
Matrix ClassesUnderNoise(RowIndex rows, std::uint64_t seed) {
  Matrix values = NormalMatrix(rows, 4, seed);
  values.rightCols(3) *= 50;
  for (RowIndex row = 0; row < rows; ++row) values(row, 0) += row % 2 == 0 ? 5 : -5;
  return values;
}

constexpr const char* kMethodNames[] = {"Cop", "Pck", "Mpck"};

class EachConstrainedMethod : public testing::TestWithParam<ConstrainedMethod> {};
INSTANTIATE_TEST_SUITE_P(All, EachConstrainedMethod, testing::Values(CopKMeans, PckMeans, MpckMeans),
                         [](const auto& info) { return kMethodNames[info.index]; });

TEST_P(EachConstrainedMethod, FindsClearClustersWithoutConstraints) {
  EXPECT_TRUE(
      SameGroups(Fitted(GetParam(), Blobs(300, 5, 4, 10), {}, {.clusters = 4}).assignments.labels, BlobLabels(300, 4)));
}

TEST_P(EachConstrainedMethod, ConstraintsChooseBetweenTwoEqualSplits) {
  Matrix corners = 0.2 * NormalMatrix(400, 2, 1);
  Labels sides[2];
  for (int row = 0; row < 400; ++row) {
    for (const int axis : {0, 1}) corners(row, axis) += sides[axis].emplace_back((row >> axis) % 2) * 4 - 2;
  }
  for (const Labels& wanted : sides) {
    const Clustering found = Fitted(GetParam(), corners, TruePairs(wanted, 60, 1), {.clusters = 2});
    EXPECT_GT(MeasureAgreement(wanted, found.assignments.labels).ari, 0.95);
  }
}

TEST_P(EachConstrainedMethod, SparseRowsAreClusteredAsWellAsDenseOnes) {
  const Matrix rows = Blobs(300, 30, 3, 2).cwiseMax(0);
  const auto pairs = TruePairs(BlobLabels(300, 3), 100, 1);
  akin::Run run;
  const SparsePoints sparse = AsSparse(rows);
  const Clustering found = Must(GetParam()(sparse, pairs, {.clusters = 3}, run));
  EXPECT_TRUE(SameGroups(found.assignments.labels, BlobLabels(300, 3)));
  EXPECT_EQ(Must(found.model->Place(sparse, run)).labels, found.assignments.labels);
}

TEST_P(EachConstrainedMethod, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Matrix rows = Blobs(5000, 4, 5, 1);
  const auto pairs = TruePairs(BlobLabels(5000, 5), 2000, 1);
  Clustering found[2];
  for (const int i : {0, 1}) WithThreads(i + 1, [&] { found[i] = Fitted(GetParam(), rows, pairs, {.clusters = 5}); });
  EXPECT_EQ(found[0].assignments.labels, found[1].assignments.labels);
  EXPECT_EQ(found[0].objective, found[1].objective);
}

TEST_P(EachConstrainedMethod, StopsWhenCancelledAndRefusesBadInput) {
  const DensePoints<double> points(Blobs(100, 2, 2, 5));
  akin::Run stopped([] { return true; }, nullptr);
  EXPECT_TRUE(absl::IsCancelled(GetParam()(points, {}, {.clusters = 2}, stopped).status()));
  akin::Run run;
  const auto refuses = [&](PairConstraint pair, const ConstrainedOptions& options, const std::string& text) {
    EXPECT_THAT(GetParam()(points, {&pair, 1}, options, run), FailsWith(absl::StatusCode::kInvalidArgument, text));
  };
  refuses({0, 100}, {}, "from 0 to 99");
  refuses({4, 4}, {}, "two different rows");
  refuses({0, 1}, {.clusters = 101}, "100 distinct rows");
  refuses({0, 1}, {.penalty = NAN}, "penalty");
}

TEST(PckMeans, BreaksAConstraintOnlyWhereThatIsCheaperThanKeepingIt) {
  const Matrix rows = Blobs(200, 2, 2, 20);
  const std::vector<PairConstraint> wrong = {{0, 1, true}};
  // Crossing to the other cluster costs a row about 4 times the mean squared distance from the mean.
  const Clustering cheap = Fitted(PckMeans, rows, wrong, {.clusters = 2, .penalty = 2});
  EXPECT_TRUE(SameGroups(cheap.assignments.labels, BlobLabels(200, 2)));
  EXPECT_EQ(cheap.assignments.confidence[0], 0);
  const double variance = SumOfSquares(rows, Labels(200)) / 200;
  EXPECT_NEAR(cheap.objective, SumOfSquares(rows, BlobLabels(200, 2)) + (2 * variance), 0.01);
  EXPECT_EQ(CountBroken(wrong, Fitted(PckMeans, rows, wrong, {.clusters = 2, .penalty = 8}).assignments.labels), 0);
}

TEST(PckMeans, AFewWrongMustLinksDoNotFuseTheClusters) {
  auto pairs = TruePairs(BlobLabels(300, 3), 3000, 1);
  for (std::size_t i = 0; i < pairs.size(); i += 20) pairs[i].same = !pairs[i].same;
  const Clustering found = Fitted(PckMeans, Blobs(300, 4, 3, 1.5), pairs, {.clusters = 3});
  EXPECT_GT(MeasureAgreement(BlobLabels(300, 3), found.assignments.labels).ari, 0.97);
}

TEST(MpckMeans, LearnsToIgnoreNoiseAndItsSavedModelDoesToo) {
  const Matrix rows = ClassesUnderNoise(400, 1);
  const auto pairs = TruePairs(BlobLabels(400, 2), 60, 1);
  const Clustering plain = Fitted(PckMeans, rows, pairs, {.clusters = 2});
  EXPECT_LT(MeasureAgreement(BlobLabels(400, 2), plain.assignments.labels).ari, 0.2);
  const Clustering learned = Fitted(MpckMeans, rows, pairs, {.clusters = 2});
  EXPECT_TRUE(SameGroups(learned.assignments.labels, BlobLabels(400, 2)));
  akin::Run run;
  const auto loaded = LoadMetricModel(learned.model->Save());
  EXPECT_EQ(Must(loaded->Place(DensePoints<double>(ClassesUnderNoise(400, 2)), run)).labels,
            learned.assignments.labels);
}

TEST(MpckMeans, IgnoresTheUnitsOfColumnsAndConstantOnes) {
  Matrix rows = Blobs(300, 4, 3, 1);
  const auto pairs = TruePairs(BlobLabels(300, 3), 100, 1);
  rows.col(3).setZero();
  const Labels before = Fitted(MpckMeans, rows, pairs, {.clusters = 3}).assignments.labels;
  rows.col(0) *= 1024;
  rows.col(3).setConstant(0.1);
  EXPECT_EQ(Fitted(MpckMeans, rows, pairs, {.clusters = 3}).assignments.labels, before);
}

}  // namespace
}  // namespace akin
