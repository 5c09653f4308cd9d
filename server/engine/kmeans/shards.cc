#include "server/engine/kmeans/shards.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>

#include "server/engine/core/shard.h"
#include "server/engine/kmeans/packed_rows.h"

namespace akin {
namespace {

// Descends the reducer's tree by the binary digits of rank / ranks, far enough for shards to differ by 1/16 at most.
std::int64_t FirstSpanOf(std::int64_t rank, std::int64_t ranks, std::int64_t spans) {
  const int depth = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(ranks))) + 4;
  std::int64_t first = 0;
  for (int level = 0; level < depth; ++level) {
    const bool right = 2 * rank >= ranks;
    rank = (2 * rank) % ranks;
    if (right) first += spans / 2;
    spans = right ? spans - (spans / 2) : spans / 2;
  }
  return first;
}

}  // namespace

std::vector<RowIndex> ShardBounds(RowIndex rows, int clusters, int ranks) {
  if (ranks < 2) return {};
  const RowIndex span_rows = PackedRows::SpanRows(clusters, /*density=*/1);
  const std::int64_t spans = (rows + span_rows - 1) / span_rows;
  std::vector<RowIndex> bounds(ranks + 1, rows);
  for (int rank = 0; rank < ranks; ++rank) bounds[rank] = span_rows * FirstSpanOf(rank, ranks, spans);
  if (std::ranges::adjacent_find(bounds, std::greater_equal()) != bounds.end()) return {};
  return bounds;
}

Matrix GatherFromShards(const Points& points, std::span<const RowIndex> rows) {
  const Shard shard = Shard::Of(points);
  Matrix gathered = Matrix::Zero(std::ssize(rows), points.columns());
  Matrix scratch;
  for (RowIndex i = 0; i < gathered.rows(); ++i) {
    if (shard.Holds(rows[i])) gathered.row(i) = points.Read({rows[i] - shard.first(), 1}, scratch);
  }
  return shard.Sum(std::move(gathered));
}

}  // namespace akin
