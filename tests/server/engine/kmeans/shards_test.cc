#include "server/engine/kmeans/shards.h"

#include <gtest/gtest.h>

#include <barrier>
#include <functional>
#include <thread>

#include "server/engine/core/shard.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/kmeans/partial_merge.h"
#include "server/engine/kmeans/search.h"
#include "tests/server/engine/kmeans/samples.h"
#include "tests/support/status.h"

namespace akin {
namespace {

// Ranks that are threads.
class ThreadRank final : public Ranks {
 public:
  ThreadRank(int rank, std::vector<std::string>& slots, std::barrier<>& barrier)
      : rank_(rank), slots_(slots), barrier_(barrier) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(slots_.size()); }
  std::vector<std::string> AllGather(std::string_view bytes) override {
    slots_[rank_] = bytes;
    barrier_.arrive_and_wait();
    std::vector<std::string> all = slots_;
    barrier_.arrive_and_wait();
    return all;
  }

 private:
  int rank_;
  std::vector<std::string>& slots_;
  std::barrier<>& barrier_;
};

void OnEveryRank(const std::vector<RowIndex>& bounds, const std::function<void(int, Shard, RowRange)>& work) {
  ASSERT_GT(bounds.size(), 2);
  std::vector<std::string> slots(bounds.size() - 1);
  std::barrier barrier(std::ssize(slots));
  std::vector<std::jthread> threads(slots.size());
  for (int rank = 0; rank < std::ssize(slots); ++rank) {
    threads[rank] = std::jthread([&, rank] {
      ThreadRank ranks(rank, slots, barrier);
      const RowRange held{bounds[rank], bounds[rank + 1] - bounds[rank]};
      WithThreads(1, [&] { work(rank, Shard(ranks, held, bounds.back()), held); });
    });
  }
}

struct ShardedData {
  Matrix values;
  int clusters = 0;
  std::vector<double> weights;
  bool sparse = false;
};

using ShardMethod = std::function<absl::StatusOr<CenterClustering>(const Points&, std::span<const double>, Run&)>;

absl::StatusOr<CenterClustering> OnRows(const ShardedData& data, const ShardMethod& method, RowRange rows,
                                        Shard shard) {
  const Matrix values = data.values.middleRows(rows.first, rows.count);
  std::shared_ptr<const Points> points = std::make_shared<DensePoints<double>>(values);
  if (data.sparse) points = std::make_shared<SparsePoints>(AsSparse(values));
  const std::span<const double> weights = data.weights;
  Run run;
  return method(ShardPoints(points, shard), weights.empty() ? weights : weights.subspan(rows.first, rows.count), run);
}

absl::StatusOr<CenterClustering> OnRanks(int ranks, const ShardedData& data, const ShardMethod& method) {
  if (ranks == 1) return OnRows(data, method, {0, data.values.rows()}, Shard(data.values.rows()));
  std::vector<absl::StatusOr<CenterClustering>> found(ranks);
  OnEveryRank(ShardBounds(data.values.rows(), data.clusters, ranks),
              [&](int rank, Shard shard, RowRange held) { found[rank] = OnRows(data, method, held, shard); });
  for (int rank = 1; rank < ranks; ++rank) {
    EXPECT_EQ(found[rank].status(), found[0].status());
    if (!found[rank].ok()) continue;
    EXPECT_TRUE(found[rank]->centers == found[0]->centers);
    Labels& labels = found[0]->assignments.labels;
    labels.insert(labels.end(), found[rank]->assignments.labels.begin(), found[rank]->assignments.labels.end());
  }
  return found[0];
}

ShardMethod KMeansWith(const KMeansOptions& given) {
  return [given](const Points& points, std::span<const double> weights, Run& run) {
    KMeansOptions options = given;
    options.weights = weights;
    return KMeans(points, options, run);
  };
}

void ExpectSameBitsOnRanks(const ShardedData& data, const ShardMethod& method) {
  const CenterClustering alone = Must(OnRanks(1, data, method));
  for (const int ranks : {2, 3, 4}) {
    const CenterClustering spread = Must(OnRanks(ranks, data, method));
    EXPECT_TRUE(spread.assignments.labels == alone.assignments.labels) << ranks << " ranks";
    EXPECT_TRUE(spread.centers == alone.centers) << ranks << " ranks";
    EXPECT_EQ(spread.objective, alone.objective) << ranks << " ranks";
    EXPECT_EQ(spread.iterations, alone.iterations) << ranks << " ranks";
  }
}

TEST(Shards, AreAboutEqualAndStartAtBlocks) {
  for (int ranks = 2; ranks <= 70; ++ranks) {
    const RowIndex rows = 1'000'000'007;
    const std::vector<RowIndex> bounds = ShardBounds(rows, 100, ranks);
    ASSERT_EQ(bounds.size(), ranks + 1);
    EXPECT_EQ(bounds.front(), 0);
    EXPECT_EQ(bounds.back(), rows);
    for (int rank = 0; rank < ranks; ++rank) {
      EXPECT_EQ(bounds[rank] % kBlockRows, 0);
      EXPECT_NEAR(static_cast<double>(bounds[rank + 1] - bounds[rank]) * ranks / rows, 1, 1.0 / 16);
    }
  }
  EXPECT_TRUE(ShardBounds(3000, 8, 4).empty());
}

TEST(Shards, ReduceInTheTreeOfOneProcessAndCoverASplitSpanOnce) {
  const std::vector<RowIndex> bounds = {0, 1024, 6144, 7168, 20'000};
  const auto join = [](std::string& left, const std::string& right) { left = "(" + left + " " + right + ")"; };
  const std::string tree = ReduceBlocks(20'000, [](RowRange block) { return std::to_string(block.first); }, join);
  OnEveryRank(bounds, [&](int /*rank*/, Shard shard, RowRange /*held*/) {
    const auto name = [&](RowRange block) { return std::to_string(shard.first() + block.first); };
    EXPECT_EQ(shard.ReduceSpans(kBlockRows, name, join), tree);
    const auto add = [](RowIndex& left, RowIndex right) { left += right; };
    EXPECT_EQ(shard.ReduceSpans(8192, [](RowRange span) { return span.count; }, add), 20'000);
  });
}

TEST(Shards, KMeansHasTheSameBitsInEveryLayoutOfTheRows) {
  const auto expect_same = [](const ShardedData& data) {
    SCOPED_TRACE(testing::Message() << data.values.cols() << " columns, k = " << data.clusters);
    ExpectSameBitsOnRanks(data, KMeansWith({.clusters = data.clusters, .seed = 3, .max_iterations = 12}));
  };
  expect_same({Blobs(13'001, 5, 20, 1), 7});
  expect_same({Blobs(9000, 50, 20, 1), 33});             // Quantized.
  expect_same({Blobs(25'000, 3, 20, 1), 130});           // Tracked.
  expect_same({Blobs(9000, 4, 5, 2).array() + 1e9, 5});  // Doubles.
}

TEST(Shards, KMeansHasTheSameBitsWithWeightsThatLeaveAShardOut) {
  ShardedData data{Blobs(10'000, 4, 9, 1), 6, std::vector<double>(10'000)};
  Random random(5);
  for (RowIndex row = 4096; row < 10'000; ++row) data.weights[row] = random.Uniform();
  ExpectSameBitsOnRanks(data, KMeansWith({.clusters = 6, .restarts = 2}));
  data.weights.back() = 1e9;  // Too unequal for running sums, on one rank only.
  ExpectSameBitsOnRanks(data, KMeansWith({.clusters = 6}));
}

TEST(Shards, EmptyClustersTakeTheFarthestRowsOfAnyShard) {
  ShardedData data{Blobs(10'000, 2, 3, 1), 4};
  data.values.row(100) = data.values.row(9000) = Eigen::RowVector2d(50, 50);
  data.values.row(5000) = Eigen::RowVector2d(-40, 40);
  const Matrix start{{0, 0}, {1e4, 0}, {2e4, 0}, {3e4, 0}};
  for (const int iterations : {0, 5}) {
    ExpectSameBitsOnRanks(data, KMeansWith({.clusters = 4, .max_iterations = iterations, .initial_centers = start}));
  }
  ExpectSameBitsOnRanks(data, [&](const Points& points, std::span<const double> weights, akin::Run& run) {
    return LabelRows(points, weights, start, run);
  });
}

TEST(Shards, DistinctRowsAreCountedOverAllShards) {
  ShardedData data{Matrix::Zero(9000, 1), 3};
  data.values(0, 0) = data.values(8000, 0) = 1;
  data.values(8999, 0) = 2;
  EXPECT_EQ(Must(OnRanks(4, data, KMeansWith({.clusters = 3}))).objective, 0);
  EXPECT_THAT(OnRanks(4, data, KMeansWith({.clusters = 4})),
              FailsWith(absl::StatusCode::kInvalidArgument, "only 3 distinct rows"));
}

TEST(Shards, EveryMethodFindsGroupsThatEachLieInOneShard) {
  constexpr int kGroups = 6;
  constexpr RowIndex kRows = 9000;
  const Matrix mixed = Blobs(kRows, 8, kGroups, 20);
  ShardedData data{mixed, kGroups};
  Labels truth(kRows);
  for (RowIndex row = 0; row < kRows; ++row) {
    truth[row] = static_cast<int>(row / (kRows / kGroups));
    data.values.row(row) = mixed.row((row % (kRows / kGroups) * kGroups) + truth[row]);
  }
  const std::vector<ShardMethod> methods = {KMeansWith({.clusters = kGroups, .restarts = 3}),
                                            [](const Points& points, auto /*weights*/, akin::Run& run) {
                                              return KMeansSearch(points, {.clusters = kGroups, .effort = 0.1}, run);
                                            },
                                            [](const Points& points, auto /*weights*/, akin::Run& run) {
                                              return PartialMerge(points, {.clusters = kGroups}, run);
                                            }};
  for (const bool sparse : {false, true}) {
    data.sparse = sparse;
    for (const ShardMethod& method : methods) {
      const CenterClustering found = Must(OnRanks(3, data, method));
      EXPECT_TRUE(SameGroups(found.assignments.labels, truth));
      EXPECT_NEAR(found.objective / SumOfSquares(data.values, truth), 1, 1e-3);
    }
  }
}

}  // namespace
}  // namespace akin
