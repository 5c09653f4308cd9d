#include "server/engine/questions/matching.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "tests/support/random_matrix.h"
#include "tests/support/status.h"

namespace akin {
namespace {

// The sum over the sets of their cheapest matchings, by trying every one.
double MatchingCost(const FloatMatrix& points, const std::vector<std::vector<int>>& sets, std::vector<int> batch) {
  double total = 0;
  for (const std::vector<int>& set : sets) {
    double cheapest = std::numeric_limits<double>::infinity();
    do {
      double cost = 0;
      for (std::size_t i = 0; i < set.size(); ++i) cost += (points.row(set[i]) - points.row(batch[i])).squaredNorm();
      cheapest = std::min(cheapest, cost);
    } while (std::next_permutation(batch.begin(), batch.end()));
    total += cheapest;
  }
  return total;
}

TEST(MatchBatch, TakesTheMiddleOfEachRegionThatEveryFutureVisits) {
  const FloatMatrix points{{0}, {1}, {2}, {100}, {101}, {102}};
  const std::vector<std::vector<int>> sets = {{0, 4}, {1, 3}, {5, 2}, {4, 1}};
  EXPECT_THAT(MatchBatch(points, sets, 2), testing::ElementsAre(1, 4));
}

TEST(MatchBatch, GivesARegionAsManyRowsAsEachFutureSpendsThere) {
  const FloatMatrix points{{0}, {1}, {2}, {100}, {101}};
  const std::vector<std::vector<int>> sets = {{0, 1, 3}, {1, 2, 4}, {0, 2, 3}};
  EXPECT_THAT(MatchBatch(points, sets, 3), testing::ElementsAre(testing::Lt(3), testing::Lt(3), 3));
}

TEST(MatchBatch, LazyEvaluationDropsWhatFullEvaluationWould) {
  constexpr int kPoints = 6;
  for (int seed = 0; seed < 20; ++seed) {
    const FloatMatrix points = NormalMatrix(kPoints, 2, seed).cast<float>();
    // Each point is in a different number of sets, so that no two losses tie.
    std::vector<std::vector<int>> sets;
    for (int point = 0; point < kPoints; ++point) sets.insert(sets.end(), 1 << point, {point, (point + 1) % kPoints});
    std::vector<int> batch(kPoints);
    std::iota(batch.begin(), batch.end(), 0);
    while (batch.size() > 2) {
      std::erase(batch, std::ranges::min(batch, {}, [&](int point) {
                   std::vector<int> others = batch;
                   std::erase(others, point);
                   return MatchingCost(points, sets, others);
                 }));
    }
    EXPECT_EQ(MatchBatch(points, sets, 2), batch) << seed;
  }
}

}  // namespace
}  // namespace akin
