#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "server/engine/core/parallel.h"
#include "server/engine/core/points.h"
#include "server/engine/core/ranks.h"

namespace akin {

// The rows that this process holds of those that are being clustered: all, unless they are spread over ranks.
class Shard : public Peers {
 public:
  explicit Shard(RowIndex rows = 0) : held_{0, rows}, total_(rows) {}
  // The shards follow the order of the ranks. None is empty, and each starts at a multiple of kBlockRows.
  Shard(Ranks& ranks, RowRange held, RowIndex total) : Peers(ranks), held_(held), total_(total) {}

  // All of `points`, unless they are ShardPoints.
  static Shard Of(const Points& points);

  // These three number the rows of all shards.
  RowIndex first() const { return held_.first; }
  RowIndex total() const { return total_; }
  bool Holds(RowIndex row) const { return row >= held_.first && row < held_.end(); }

  // The one reducer, over all shards. `map` gets spans of this one, numbered from its first row. Each rank reduces the
  // subtrees that it holds, and all join the rest of the tree. So the sum has the bits that one process would get,
  // unless a span lies across two shards.
  template <typename Map, typename Join>
  auto ReduceSpans(RowIndex span_rows, const Map& map, const Join& join) const {
    const auto reduce = [&](RowRange rows) {
      const auto shifted = [&](RowRange span) { return map(RowRange{rows.first - first() + span.first, span.count}); };
      return akin::ReduceSpans(rows.count, span_rows, shifted, join);
    };
    if (!spread()) return reduce(held_);
    const Spans root{0, (total_ + span_rows - 1) / span_rows};
    std::vector<Subtree<decltype(reduce(held_))>> subtrees;
    FindSubtrees(root, span_rows, subtrees);
    ParallelFor(std::ssize(subtrees),
                [&](std::int64_t index) { subtrees[index].sum = reduce(HeldOf(subtrees[index].spans, span_rows)); });
    subtrees = Concatenate(std::move(subtrees));
    std::ranges::reverse(subtrees);
    return JoinSubtrees(root, subtrees, join);
  }

  template <typename Map>
  auto SumBlocks(const Map& map) const {
    return ReduceSpans(kBlockRows, map, [](auto& left, auto& right) { left += right; });
  }

 private:
  // A node of the reducer's tree.
  struct Spans {
    Spans left() const { return {first, count / 2}; }
    Spans right() const { return {first + (count / 2), count - (count / 2)}; }
    bool operator==(const Spans&) const = default;

    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  template <typename Value>
  struct Subtree {
    static auto Fields(auto& self) { return std::tie(self.spans, self.sum); }

    Spans spans;
    Value sum{};
  };

  RowRange HeldOf(Spans spans, RowIndex span_rows) const {
    const RowIndex start = std::max(held_.first, spans.first * span_rows);
    return {start, std::min(held_.end(), (spans.first + spans.count) * span_rows) - start};
  }

  template <typename Value>
  void FindSubtrees(Spans spans, RowIndex span_rows, std::vector<Subtree<Value>>& found) const {
    const RowIndex held = HeldOf(spans, span_rows).count;
    if (held <= 0) return;
    if (spans.count == 1 || held == std::min(spans.count * span_rows, total_ - (spans.first * span_rows))) {
      found.push_back({spans});
    } else {
      FindSubtrees(spans.left(), span_rows, found);
      FindSubtrees(spans.right(), span_rows, found);
    }
  }

  // Takes the subtrees under `spans` off the end of `rest`. A span that lies across shards comes once from each.
  template <typename Value, typename Join>
  static Value JoinSubtrees(Spans spans, std::vector<Subtree<Value>>& rest, const Join& join) {
    if (spans.count > 1 && rest.back().spans != spans) {
      Value left = JoinSubtrees(spans.left(), rest, join);
      Value right = JoinSubtrees(spans.right(), rest, join);
      join(left, right);
      return left;
    }
    Value sum = std::move(rest.back().sum);
    for (rest.pop_back(); !rest.empty() && rest.back().spans == spans; rest.pop_back()) join(sum, rest.back().sum);
    return sum;
  }

  RowRange held_;
  RowIndex total_;
};

// One rank's points. KMeans, KMeansSearch and PartialMerge, called on every rank with its own points and weights, find
// one clustering of all, and return the assignments of these.
class ShardPoints final : public Points {
 public:
  ShardPoints(std::shared_ptr<const Points> held, Shard shard) : held_(std::move(held)), shard_(shard) {}

  const Shard& shard() const { return shard_; }

  RowIndex rows() const override { return held_->rows(); }
  int columns() const override { return held_->columns(); }
  bool sparse() const override { return held_->sparse(); }
  MatrixView Read(RowRange range, Matrix& scratch) const override { return held_->Read(range, scratch); }
  FloatMatrixView ReadFloats(RowRange range, FloatMatrix& scratch) const override {
    return held_->ReadFloats(range, scratch);
  }
  SparseView ReadSparse(RowRange range, SparseRows& scratch) const override {
    return held_->ReadSparse(range, scratch);
  }

 private:
  std::shared_ptr<const Points> held_;
  Shard shard_;
};

inline Shard Shard::Of(const Points& points) {
  const auto* part = dynamic_cast<const ShardPoints*>(&points);
  return part != nullptr ? part->shard() : Shard(points.rows());
}

}  // namespace akin
