#include "server/engine/core/parallel.h"

#include <gtest/gtest.h>

#include <cmath>

#include "server/engine/core/random.h"

namespace akin {
namespace {

TEST(ParallelTest, ReducerVisitsEveryRowOnce) {
  for (const RowIndex rows : {0, 1, 1024, 1025, 70001}) {
    const RowIndex sum = SumBlocks(rows, [](RowRange range) {
      RowIndex block_sum = 0;
      for (RowIndex row = range.first; row < range.end(); ++row) block_sum += row;
      return block_sum;
    });
    EXPECT_EQ(sum, rows * (rows - 1) / 2);
  }
}

TEST(ParallelTest, SumHasTheSameBitsOnAnyNumberOfThreads) {
  const auto sum_on = [](int threads) {
    double sum = 0;
    WithThreads(threads, [&] {
      sum = SumBlocks(500'000, [](RowRange range) {
        Random random = Random(7).Fork(range.first);
        return random.Normal() * std::exp(30 * random.Uniform());
      });
    });
    return sum;
  };
  EXPECT_EQ(sum_on(1), sum_on(2));
}

}  // namespace
}  // namespace akin
