#include <algorithm>
#include <limits>
#include <set>
#include <string>

#include "server/engine/metrics/agreement.h"
#include "server/engine/questions/question_loop.h"
#include "server/engine/questions/strategies/forest.h"
#include "tests/server/engine/kmeans/samples.h"
#include "tests/support/status.h"

namespace akin {
namespace {

// A loop whose questions are answered from labels.
class Interview {
 public:
  Interview(const Matrix& rows, Labels labels, QuestionLoopOptions options) : labels_(std::move(labels)) {
    options.clusters = CountClusters(labels_);
    loop_ = Must(QuestionLoop::Create(std::make_shared<DensePoints<double>>(rows), options, run_));
  }

  // Returns the rows that were new to these rounds, in order.
  std::vector<RowIndex> Ask(int rounds, int batch = 1) {
    std::vector<RowIndex> fresh;
    for (int round = 0; round < rounds; ++round) {
      for (const auto& [left, right, check] : loop_->Propose(batch, 0, {})) {
        EXPECT_FALSE(loop_->Implied(left, right).has_value());
        Must(loop_->Record({left, right, labels_[left] == labels_[right] ? Verdict::kSame : Verdict::kDifferent}));
        named_.insert(right);
        if (named_.insert(left).second) fresh.push_back(left);
      }
    }
    return fresh;
  }

  const std::set<RowIndex>& named() const { return named_; }
  double Ari() { return MeasureAgreement(labels_, Must(loop_->Snapshot()->Cluster(run_)).assignments.labels).ari; }

 private:
  Labels labels_;
  Run run_;
  std::unique_ptr<QuestionLoop> loop_;
  std::set<RowIndex> named_;
};

// Two round classes that touch along x = 0.
Matrix TouchingClasses() {
  Matrix rows = NormalMatrix(400, 2, 1);
  for (RowIndex row = 0; row < rows.rows(); ++row) rows(row, 0) = (row % 2 == 0 ? 1 : -1) * std::abs(rows(row, 0) + 2);
  return rows;
}

double DistanceToNearest(const Matrix& rows, RowIndex row, const std::set<RowIndex>& others) {
  double nearest = std::numeric_limits<double>::infinity();
  for (const RowIndex other : others) nearest = std::min(nearest, (rows.row(row) - rows.row(other)).norm());
  return nearest;
}

// How many of the next `questions` new rows are the farthest from all rows so far.
int CountFarthest(Interview& interview, const Matrix& rows, int questions) {
  int count = 0;
  for (int question = 0; question < questions; ++question) {
    const std::set<RowIndex> before = interview.named();
    double farthest = 0;
    for (RowIndex row = 0; row < rows.rows(); ++row)
      farthest = std::max(farthest, DistanceToNearest(rows, row, before));
    for (const RowIndex row : interview.Ask(1)) count += DistanceToNearest(rows, row, before) == farthest ? 1 : 0;
  }
  return count;
}

double MeanDistanceToBorder(const std::string& strategy) {
  const Matrix rows = TouchingClasses();
  Interview interview(rows, BlobLabels(400, 2), {.strategy = strategy});
  interview.Ask(20);
  return rows(interview.Ask(20), 0).cwiseAbs().mean();
}

TEST(ExploreConsolidate, FindsEachClusterWithOneRowAndThenStopsGoingFar) {
  const Matrix rows = Blobs(200, 6, 4, 20);
  Interview interview(rows, BlobLabels(200, 4), {.strategy = "explore-consolidate"});
  interview.Ask(1 + 2 + 3);
  std::set<RowIndex> classes;
  for (const RowIndex row : interview.named()) classes.insert(row % 4);
  EXPECT_EQ(interview.named().size(), 4);
  EXPECT_EQ(classes.size(), 4);
  EXPECT_LE(CountFarthest(interview, rows, 20), 2);
}

TEST(MinMax, GoesOnTakingTheRowFarthestFromAllPlacedOnes) {
  const Matrix rows = Blobs(200, 6, 4, 20);
  Interview interview(rows, BlobLabels(200, 4), {.strategy = "min-max"});
  interview.Ask(6);
  EXPECT_EQ(CountFarthest(interview, rows, 20), 20);
}

// A random row is 2 from the border on average.
TEST(PairwiseUncertainty, AsksAboutRowsAtTheBorder) { EXPECT_LT(MeanDistanceToBorder("pairwise-uncertainty"), 0.6); }

TEST(Npu, AsksAboutRowsNearABorderThatRunsThroughDenseData) {
  Matrix rows = NormalMatrix(400, 2, 1);
  rows.col(1) *= 0.2;
  Labels halves;
  for (const double x : rows.col(0)) halves.push_back(x > 0 ? 1 : 0);
  double distance = 0;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Interview interview(rows, halves, {.strategy = "npu", .seed = seed});
    interview.Ask(10);
    distance += rows(interview.Ask(20), 0).cwiseAbs().mean() / 3;
  }
  EXPECT_LT(distance, 0.6 * rows.col(0).cwiseAbs().mean());
}

TEST(Forest, RowsShareLargeLeavesWithTheirOwnClass) {
  const Matrix rows = TouchingClasses();
  const Forest forest(rows.cast<float>(), BlobLabels(400, 2), 10, Random(1));
  double mates[2] = {0, 0};
  for (int tree = 0; tree < 10; ++tree) {
    for (int row = 0; row < 400; ++row) {
      const std::span<const int> leaf = forest.LeafMates(tree, row);
      ASSERT_EQ(std::ranges::count(leaf, row), 1);
      for (const int mate : leaf) ++mates[(row + mate) % 2];
    }
  }
  EXPECT_GT(mates[0], 10 * 400 * 20);
  EXPECT_LT(mates[1], 0.02 * mates[0]);
}

TEST(Batches, MatchingAvoidsTheDuplicatesThatTopTakes) {
  constexpr int kDistinct = 100;
  const Matrix rows = NormalMatrix(kDistinct, 3, 1).replicate(5, 1);
  Labels halves;
  for (const double x : rows.col(0)) halves.push_back(x > 0 ? 1 : 0);
  const auto distinct_in_batches = [&](Batching batching) {
    Interview interview(rows, halves, {.strategy = "min-max", .batching = batching});
    interview.Ask(10);
    std::set<std::pair<int, RowIndex>> distinct;
    for (int round = 0; round < 3; ++round) {
      for (const RowIndex row : interview.Ask(1, 10)) distinct.emplace(round, row % kDistinct);
    }
    return distinct.size();
  };
  EXPECT_EQ(distinct_in_batches(Batching::kMatching), 30);
  EXPECT_LE(distinct_in_batches(Batching::kTop), 16);
}

class EachPublishedStrategy : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(All, EachPublishedStrategy,
                         testing::Values("explore-consolidate", "min-max", "pairwise-uncertainty", "npu"));

TEST_P(EachPublishedStrategy, AsksTheSameBatchesForTheSameSeedAndLearnsFromThem) {
  const Matrix rows = Blobs(150, 3, 3, 3);
  Interview first(rows, BlobLabels(150, 3), {.strategy = GetParam()});
  Interview second(rows, BlobLabels(150, 3), {.strategy = GetParam()});
  EXPECT_EQ(first.Ask(5, 20), second.Ask(5, 20));
  EXPECT_GT(first.Ari(), 0.9);
}

TEST_P(EachPublishedStrategy, PlacesEveryRowInTheEndEvenIfAllAreEqual) {
  for (const Matrix& rows : {NormalMatrix(12, 2, 1), Matrix(Matrix::Zero(12, 2))}) {
    Interview interview(rows, BlobLabels(12, 3), {.strategy = GetParam()});
    interview.Ask(40, 3);
    EXPECT_EQ(interview.Ari(), 1);
  }
}

}  // namespace
}  // namespace akin
