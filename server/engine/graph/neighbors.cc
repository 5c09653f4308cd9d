#include "server/engine/graph/neighbors.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/tiles.h"
#include "server/engine/graph/scan.h"

namespace akin {
namespace {

// Keeps a far outlier attached, so that it is not a component of its own.
constexpr float kLightestEdge = 0.01F;

Neighbors Search(const ConstRef<float>& queries, const ConstRef<float>& base, RowIndex count, bool exclude_self,
                 const Run& run) {
  Neighbors found = NoNeighbors(queries.rows(), count);
  if (count == 0) return found;
  const Tiles<float> tiles(base);
  std::vector<RowIndex> numbers(queries.rows());
  std::iota(numbers.begin(), numbers.end(), 0);
  ParallelFor((queries.rows() + kQueriesPerScan - 1) / kQueriesPerScan, [&](std::int64_t step) {
    const RowIndex first = step * kQueriesPerScan;
    const RowIndex size = std::min(kQueriesPerScan, queries.rows() - first);
    Scan({queries.middleRows(first, size), std::span(numbers).subspan(first, size), exclude_self}, tiles.view(),
         {0, base.rows()}, run, found);
  });
  return found;
}

// An edge wherever either row lists the other. `join` gives the weight of one that both list.
SparseRows Symmetrize(const RowMatrix<std::int32_t>& listed, const FloatMatrix& weights, float (*join)(float, float)) {
  std::vector<std::vector<std::pair<std::int32_t, float>>> edges(listed.rows());
  for (std::int32_t row = 0; row < std::ssize(edges); ++row) {
    for (RowIndex rank = 0; rank < listed.cols(); ++rank) {
      edges[row].emplace_back(listed(row, rank), weights(row, rank));
      edges[listed(row, rank)].emplace_back(row, weights(row, rank));
    }
  }
  SparseRows graph;
  for (auto& own : edges) {
    std::ranges::sort(own);
    for (const auto& [other, weight] : own) {
      if (std::ssize(graph.columns) > graph.starts.back() && graph.columns.back() == other) {
        graph.values.back() = join(graph.values.back(), weight);
      } else {
        graph.columns.push_back(other);
        graph.values.push_back(weight);
      }
    }
    graph.starts.push_back(std::ssize(graph.columns));
  }
  return graph;
}

// exp(-rate * gaps), at the rate that makes them sum to `total`.
Eigen::ArrayXf DecayingTo(const Eigen::ArrayXf& gaps, float total) {
  constexpr int kBisections = 16;
  const Eigen::ArrayXf relative = gaps / std::max(gaps.mean(), std::numeric_limits<float>::min());
  float log_rate = 0;
  float step = 4;
  for (int bisection = 0; bisection < kBisections; ++bisection, step /= 2) {
    log_rate += (-std::exp(log_rate) * relative).exp().sum() > total ? step : -step;
  }
  return (-std::exp(log_rate) * relative).exp().max(kLightestEdge);
}

}  // namespace

absl::StatusOr<Neighbors> NearestNeighbors(const ConstRef<float>& rows, int count, Run& run) {
  Neighbors found = Search(rows, rows, std::max<RowIndex>(0, std::min<RowIndex>(count, rows.rows() - 1)), true, run);
  RETURN_IF_ERROR(run.Check());
  return found;
}

Neighbors NearestAmong(const ConstRef<float>& queries, const ConstRef<float>& base, int count) {
  return Search(queries, base, std::min<RowIndex>(count, base.rows()), false, Run());
}

SparseRows AffinityGraph(const Neighbors& neighbors) {
  const RowIndex count = neighbors.rows.cols();
  FloatMatrix weights(neighbors.rows.rows(), count);
  for (RowIndex row = 0; row < weights.rows(); ++row) {
    for (RowIndex rank = 0; rank < count; ++rank) {
      const std::int32_t other = neighbors.rows(row, rank);
      const float distance = neighbors.distances(row, rank);
      const float scale = std::sqrt(neighbors.distances(row, count - 1) * neighbors.distances(other, count - 1));
      weights(row, rank) = distance > 0 ? std::max(kLightestEdge, std::exp(-distance / scale)) : 1;
    }
  }
  return Symmetrize(neighbors.rows, weights, [](float one, float other) { return one + other; });
}

SparseRows FuzzyGraph(const Neighbors& neighbors) {
  FloatMatrix weights(neighbors.rows.rows(), neighbors.rows.cols());
  const float total = std::log2(static_cast<float>(weights.cols() + 1));
  ForEachBlock(weights.cols() > 0 ? weights.rows() : 0, [&](RowRange range) {
    for (RowIndex row = range.first; row < range.end(); ++row) {
      const Eigen::ArrayXf distances = neighbors.distances.row(row).cwiseSqrt();
      weights.row(row) = DecayingTo(distances - distances[0], total);
    }
  });
  return Symmetrize(neighbors.rows, weights, [](float one, float other) { return one + other - (one * other); });
}

}  // namespace akin
