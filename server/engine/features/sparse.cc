#include "server/engine/features/sparse.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

#include "server/engine/core/parallel.h"
#include "server/engine/features/row_ranges.h"

namespace akin {

void AppendRows(SparseView rows, SparseRows& out) {
  const std::int64_t first = rows.starts.front();
  const std::int64_t last = rows.starts.back();
  for (const std::int64_t start : rows.starts.subspan(1)) out.starts.push_back(start - first + std::ssize(out.values));
  out.columns.insert(out.columns.end(), rows.columns.begin() + first, rows.columns.begin() + last);
  out.values.insert(out.values.end(), rows.values.begin() + first, rows.values.begin() + last);
}

SparseRows JoinBlocks(RowIndex rows, absl::FunctionRef<SparseRows(RowRange)> make) {
  std::vector<SparseRows> blocks(BlockCount(rows));
  ForEachBlock(rows, [&](RowRange range) { blocks[range.first / kBlockRows] = make(range); });
  std::size_t entries = 0;
  for (const SparseRows& block : blocks) entries += block.values.size();
  SparseRows joined;
  joined.columns.reserve(entries);
  joined.values.reserve(entries);
  for (SparseRows& block : blocks) {
    AppendRows(SparseView::Of(block), joined);
    block = {};
  }
  return joined;
}

SparseRows GatherSparseRows(const Points& points, std::span<const RowIndex> rows) {
  SparseRows gathered;
  SparseRows scratch;
  ForEachRun(rows, [&](RowRange run, RowIndex) { AppendRows(points.ReadSparse(run, scratch), gathered); });
  return gathered;
}

MatrixView ReadDensified(const Points& points, RowRange range, Matrix& scratch) {
  SparseRows sparse;
  scratch.resize(range.count, points.columns());
  Densify(points.ReadSparse(range, sparse), scratch);
  return {scratch.data(), scratch.rows(), scratch.cols()};
}

SparseRows RenumberColumns(SparseView rows, absl::FunctionRef<int(int)> renumber) {
  SparseRows kept;
  for (RowIndex row = 0; row < rows.rows(); ++row) {
    for (std::int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      const int column = renumber(rows.columns[entry]);
      if (column < 0) continue;
      kept.columns.push_back(column);
      kept.values.push_back(rows.values[entry]);
    }
    kept.starts.push_back(std::ssize(kept.values));
  }
  return kept;
}

std::vector<std::int32_t> DropUnusedColumns(SparseRows& rows) {
  absl::flat_hash_map<std::int32_t, std::int32_t> numbers;
  std::vector<std::int32_t> used;
  for (const std::int32_t column : rows.columns) {
    if (numbers.try_emplace(column).second) used.push_back(column);
  }
  std::ranges::sort(used);
  for (std::int32_t number = 0; number < std::ssize(used); ++number) numbers[used[number]] = number;
  for (std::int32_t& column : rows.columns) column = numbers[column];
  return used;
}

SparseRows Transpose(SparseView rows, int columns) {
  SparseRows transposed;
  transposed.starts.resize(columns + 1);
  for (std::int64_t entry = rows.starts.front(); entry < rows.starts.back(); ++entry) {
    ++transposed.starts[rows.columns[entry] + 1];
  }
  std::partial_sum(transposed.starts.begin(), transposed.starts.end(), transposed.starts.begin());
  transposed.columns.resize(transposed.starts.back());
  transposed.values.resize(transposed.starts.back());
  std::vector<std::int64_t> next = transposed.starts;
  for (RowIndex row = 0; row < rows.rows(); ++row) {
    for (std::int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      const std::int64_t place = next[rows.columns[entry]]++;
      transposed.columns[place] = static_cast<std::int32_t>(row);
      transposed.values[place] = rows.values[entry];
    }
  }
  return transposed;
}

std::vector<RowIndex> RowsPerColumn(SparseView rows, int columns) {
  std::vector<RowIndex> counts(columns);
  for (std::int64_t entry = rows.starts.front(); entry < rows.starts.back(); ++entry) {
    counts[rows.columns[entry]] += rows.values[entry] != 0 ? 1 : 0;
  }
  return counts;
}

}  // namespace akin
