#pragma once

#include <span>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/points.h"

namespace akin {

// The first row of each rank's shard, then `rows`; or nothing if there are too few rows to spread. The shards are about
// equal, and are whole subtrees of the reducer that sums dense rows into `clusters` clusters. So no sum's bits depend
// on the ranks, and if they are a power of two, each sends one set of sums an iteration.
std::vector<RowIndex> ShardBounds(RowIndex rows, int clusters, int ranks);

// GatherRows for rows that are numbered among all shards. Every rank gets them all.
Matrix GatherFromShards(const Points& points, std::span<const RowIndex> rows);

}  // namespace akin
