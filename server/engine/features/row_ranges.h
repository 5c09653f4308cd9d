#pragma once

#include <algorithm>
#include <span>

#include "server/engine/core/matrix.h"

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

// Calls `body(strip)` for parts of `range`, in order, that are short enough to stay in the cache as doubles.
template <typename Body>
void ForEachStrip(RowRange range, int width, const Body& body) {
  const RowIndex step = std::max(32768 / width, 32);
  for (RowIndex first = range.first; first < range.end(); first += step) {
    body(RowRange{first, std::min(step, range.end() - first)});
  }
}

}  // namespace akin
