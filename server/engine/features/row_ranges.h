#pragma once

#include <algorithm>
#include <span>

#include "server/engine/core/parallel.h"

namespace akin {

// Calls `body(run, position)` for each run of consecutive numbers in `rows`, of at most a block, in order.
template <typename Body>
void ForEachRun(std::span<const RowIndex> rows, const Body& body) {
  for (RowIndex position = 0; position < std::ssize(rows);) {
    RowRange run{rows[position], 1};
    const RowIndex longest = std::min(kBlockRows, std::ssize(rows) - position);
    while (run.count < longest && rows[position + run.count] == run.end()) ++run.count;
    body(run, position);
    position += run.count;
  }
}

// Few enough rows to stay in the cache as doubles.
inline RowIndex StripRows(int width) { return std::max(32768 / width, 32); }

// Calls `body(strip)` for each strip of `range`, in order.
template <typename Body>
void ForEachStrip(RowRange range, int width, const Body& body) {
  ForEachPart(range, StripRows(width), body);
}

// The same in any order and on any thread. Unlike blocks, strips keep all threads busy on a few wide rows.
inline void ForEachStripAtOnce(RowIndex rows, int width, absl::FunctionRef<void(RowRange)> body) {
  const RowIndex step = std::min(StripRows(width), kBlockRows);
  ParallelFor((rows + step - 1) / step,
              [&](std::int64_t strip) { body({strip * step, std::min(step, rows - (strip * step))}); });
}

}  // namespace akin
