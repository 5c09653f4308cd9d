#include "server/engine/graph/neighbors.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/tiles.h"

namespace akin {
namespace {

// The distances of one step of the search fit in the second-level cache.
constexpr RowIndex kQueriesPerStep = 128;
constexpr RowIndex kBaseRowsPerStep = 512;
// Keeps a far outlier attached, so that it is not a component of its own.
constexpr float kLightestEdge = 0.01F;

// Inserts those of `distances`, to the rows from `first` on, that belong in the sorted list of `query`.
void KeepNearest(std::span<const float> distances, RowIndex first, RowIndex excluded, RowIndex query,
                 Neighbors& found) {
  constexpr int kScreened = 16;
  const RowIndex last = found.rows.cols() - 1;
  float* const kept = &found.distances(query, 0);
  std::int32_t* const rows = &found.rows(query, 0);
  for (RowIndex start = 0; start < std::ssize(distances); start += kScreened) {
    const RowIndex end = std::min(start + kScreened, std::ssize(distances));
    if (end - start == kScreened && rows[last] >= 0 &&
        Eigen::Array<float, kScreened, 1>::Map(&distances[start]).minCoeff() >= kept[last]) {
      continue;
    }
    for (RowIndex i = start; i < end; ++i) {
      const auto belongs_before = [&](RowIndex slot) { return distances[i] < kept[slot] || rows[slot] < 0; };
      if (!belongs_before(last) || first + i == excluded) continue;
      RowIndex slot = last;
      for (; slot > 0 && belongs_before(slot - 1); --slot) {
        kept[slot] = kept[slot - 1];
        rows[slot] = rows[slot - 1];
      }
      kept[slot] = distances[i];
      rows[slot] = static_cast<std::int32_t>(first + i);
    }
  }
}

Neighbors Search(const ConstRef<float>& queries, const ConstRef<float>& base, RowIndex count, bool exclude_self,
                 const Run& run) {
  Neighbors found{RowMatrix<std::int32_t>::Constant(queries.rows(), count, -1),
                  FloatMatrix::Constant(queries.rows(), count, std::numeric_limits<float>::infinity())};
  if (count == 0) return found;
  const Tiles<float> tiles(base);
  ParallelFor((queries.rows() + kQueriesPerStep - 1) / kQueriesPerStep, [&](std::int64_t step) {
    const RowIndex first = step * kQueriesPerStep;
    const RowIndex size = std::min(kQueriesPerStep, queries.rows() - first);
    FloatMatrix distances;
    for (RowIndex start = 0; start < base.rows() && !run.stopped(); start += kBaseRowsPerStep) {
      const RowRange others{start, std::min(kBaseRowsPerStep, base.rows() - start)};
      distances.resize(size, others.count);
      SquaredDistances(queries.middleRows(first, size), tiles.view().Slice(others), distances);
      for (RowIndex i = 0; i < size; ++i) {
        KeepNearest(std::span(&distances(i, 0), others.count), start, exclude_self ? first + i : -1, first + i, found);
      }
    }
  });
  return found;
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
  std::vector<std::vector<std::pair<std::int32_t, float>>> edges(neighbors.rows.rows());
  for (std::int32_t row = 0; row < std::ssize(edges); ++row) {
    for (RowIndex rank = 0; rank < count; ++rank) {
      const std::int32_t other = neighbors.rows(row, rank);
      const float distance = neighbors.distances(row, rank);
      const float scale = std::sqrt(neighbors.distances(row, count - 1) * neighbors.distances(other, count - 1));
      const float weight = distance > 0 ? std::max(kLightestEdge, std::exp(-distance / scale)) : 1;
      edges[row].emplace_back(other, weight);
      edges[other].emplace_back(row, weight);
    }
  }
  SparseRows graph;
  for (auto& listed : edges) {
    std::ranges::sort(listed);
    for (const auto& [other, weight] : listed) {
      if (std::ssize(graph.columns) > graph.starts.back() && graph.columns.back() == other) {
        graph.values.back() += weight;
      } else {
        graph.columns.push_back(other);
        graph.values.push_back(weight);
      }
    }
    graph.starts.push_back(std::ssize(graph.columns));
  }
  return graph;
}

}  // namespace akin
