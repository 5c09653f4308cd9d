#include "server/engine/graph/scan.h"

#include <algorithm>
#include <limits>

#include "server/engine/core/distance.h"

namespace akin {
namespace {

constexpr RowIndex kBaseRowsPerStep = 512;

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
