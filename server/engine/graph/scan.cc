#include "server/engine/graph/scan.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "server/engine/core/distance.h"
#include "server/engine/core/vectorized.h"

namespace akin {
namespace {

constexpr RowIndex kBaseRowsPerStep = 512;

constexpr int kScreened = 32;

// A bit for each of kScreened values, set where it is below `bound`.
[[gnu::always_inline]] inline std::uint32_t MaskBelow(const float* values, float bound) {
  std::uint32_t mask = 0;
#pragma omp simd reduction(| : mask)
  for (int i = 0; i < kScreened; ++i) mask |= static_cast<std::uint32_t>(values[i] < bound) << i;
  return mask;
}

// Inserts those of `distances`, to the rows from `first` on, that belong in the sorted list of `query`.
AKIN_VECTORIZED void KeepNearest(std::span<const float> distances, RowIndex first, RowIndex excluded, RowIndex query,
                                 Neighbors& found) {
  const RowIndex last = found.rows.cols() - 1;
  float* const kept = &found.distances(query, 0);
  std::int32_t* const rows = &found.rows(query, 0);
  for (RowIndex start = 0; start < std::ssize(distances); start += kScreened) {
    const RowIndex count = std::min<RowIndex>(kScreened, std::ssize(distances) - start);
    std::uint32_t open = count == kScreened && rows[last] >= 0 ? MaskBelow(&distances[start], kept[last])
                                                               : ~std::uint32_t{0} >> (kScreened - count);
    for (; open != 0; open &= open - 1) {
      const RowIndex i = start + std::countr_zero(open);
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

}  // namespace

Neighbors NoNeighbors(RowIndex rows, RowIndex count) {
  return {RowMatrix<std::int32_t>::Constant(rows, count, -1),
          FloatMatrix::Constant(rows, count, std::numeric_limits<float>::infinity())};
}

void Scan(const ScanQueries& queries, TileView<float> base, RowRange range, const Run& run, Neighbors& found) {
  FloatMatrix distances;
  ForEachPart(range, kBaseRowsPerStep, [&](RowRange others) {
    if (run.stopped()) return;
    distances.resize(queries.values.rows(), others.count);
    SquaredDistances(queries.values, base.Slice(others), distances);
    for (RowIndex i = 0; i < distances.rows(); ++i) {
      const RowIndex query = queries.numbers[i];
      KeepNearest(std::span(&distances(i, 0), others.count), others.first, queries.exclude_self ? query : -1, query,
                  found);
    }
  });
}

}  // namespace akin
