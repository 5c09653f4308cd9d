#pragma once

#include <span>

#include "server/engine/core/run.h"
#include "server/engine/core/tiles.h"
#include "server/engine/graph/neighbors.h"

// The inner step that the exact and the approximate search share.
namespace akin {

// With this many queries, the distances of a scan stay in the second-level cache.
inline constexpr RowIndex kQueriesPerScan = 128;

struct ScanQueries {
  ConstRef<float> values;
  std::span<const RowIndex> numbers;  // Of their lists.
  bool exclude_self = false;          // Whether to skip the base row that has a query's number.
};

// Lists that nothing has entered yet.
Neighbors NoNeighbors(RowIndex rows, RowIndex count);

// Enters the rows of `range`, which starts at a tile, in the lists of the queries that they are near enough to.
void Scan(const ScanQueries& queries, TileView<float> base, RowRange range, const Run& run, Neighbors& found);

}  // namespace akin
