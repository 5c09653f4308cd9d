#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>

#include "server/engine/core/matrix.h"

namespace akin {

// The cores that this process may use.
int AvailableThreads();

// Runs `work` with at most `threads` threads for every parallel loop inside it; 0 means all.
void WithThreads(int threads, absl::FunctionRef<void()> work);

// Calls `body` for each index below `count`, in any order and on any thread.
void ParallelFor(std::int64_t count, absl::FunctionRef<void(std::int64_t)> body);

// Calls `body` for each block of `rows` rows, in any order and on any thread.
void ForEachBlock(RowIndex rows, absl::FunctionRef<void(RowRange)> body);

// The one reducer. Joins `map` of each span of `span_rows` rows in a tree whose shape depends on those two numbers
// alone, so that a floating-point sum has the same bits on any number of threads. `join(left, right)` folds right
// into left.
template <typename Map, typename Join>
auto ReduceSpans(RowIndex rows, RowIndex span_rows, const Map& map, const Join& join) {
  using Sum = decltype(map(RowRange{}));
  const auto reduce = [&](const auto& self, std::int64_t first, std::int64_t count) -> Sum {
    if (count <= 1) return map(RowRange{first * span_rows, std::min(span_rows, rows - (first * span_rows))});
    Sum halves[2];
    ParallelFor(2, [&](std::int64_t half) {
      halves[half] = half == 0 ? self(self, first, count / 2) : self(self, first + (count / 2), count - (count / 2));
    });
    join(halves[0], halves[1]);
    return std::move(halves[0]);
  };
  return reduce(reduce, 0, (rows + span_rows - 1) / span_rows);
}

// The reducer over single blocks, which suits all but very large sums.
template <typename Map, typename Join>
auto ReduceBlocks(RowIndex rows, const Map& map, const Join& join) {
  return ReduceSpans(rows, kBlockRows, map, join);
}

// ReduceBlocks for values that have +=.
template <typename Map>
auto SumBlocks(RowIndex rows, const Map& map) {
  return ReduceBlocks(rows, map, [](auto& left, const auto& right) { left += right; });
}

}  // namespace akin
