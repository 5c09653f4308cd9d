#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace akin {

using RowIndex = std::int64_t;

// Every matrix holds one data row in each of its rows, contiguously.
template <typename Scalar>
using RowMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Matrix = RowMatrix<double>;
using FloatMatrix = RowMatrix<float>;
using MatrixView = Eigen::Map<const Matrix>;
using FloatMatrixView = Eigen::Map<const FloatMatrix>;
// Parameters that take a matrix, a view or a block of either without a copy. Any other expression is evaluated.
template <typename Scalar>
using ConstRef = Eigen::Ref<const RowMatrix<Scalar>>;
template <typename Scalar>
using MutableRef = Eigen::Ref<RowMatrix<Scalar>>;

// The cluster of each row, counted from 0.
using Labels = std::vector<std::int32_t>;

struct RowRange {
  RowIndex first = 0;
  RowIndex count = 0;

  RowIndex end() const { return first + count; }
};

// Rows are read, worked on and summed in blocks of this size, whatever the number of threads.
inline constexpr RowIndex kBlockRows = 1024;

inline std::int64_t BlockCount(RowIndex rows) { return (rows + kBlockRows - 1) / kBlockRows; }

inline RowRange BlockRange(std::int64_t block, RowIndex rows) {
  return {block * kBlockRows, std::min(kBlockRows, rows - (block * kBlockRows))};
}

// Calls `body` for each consecutive part of `range`, of at most `part_rows` rows.
template <typename Body>
void ForEachPart(RowRange range, RowIndex part_rows, const Body& body) {
  for (RowIndex first = range.first; first < range.end(); first += part_rows) {
    body(RowRange{first, std::min(part_rows, range.end() - first)});
  }
}

// Compressed sparse rows. The columns of a row ascend.
struct SparseRows {
  std::vector<std::int64_t> starts = {0};  // Row i is the entries from starts[i] up to starts[i + 1].
  std::vector<std::int32_t> columns;
  std::vector<float> values;

  RowIndex rows() const { return std::ssize(starts) - 1; }
};

// Borrowed sparse rows. `starts` index `columns` and `values`, and need not begin at 0.
struct SparseView {
  std::span<const std::int64_t> starts;
  std::span<const std::int32_t> columns;
  std::span<const float> values;

  static SparseView Of(const SparseRows& rows) { return {rows.starts, rows.columns, rows.values}; }

  RowIndex rows() const { return std::ssize(starts) - 1; }
  SparseView Slice(RowRange range) const { return {starts.subspan(range.first, range.count + 1), columns, values}; }
};

inline SparseRows CopyOf(SparseView view) {
  const std::int64_t first = view.starts.front();
  const std::int64_t end = view.starts.back();
  SparseRows rows{{view.starts.begin(), view.starts.end()},
                  {view.columns.begin() + first, view.columns.begin() + end},
                  {view.values.begin() + first, view.values.begin() + end}};
  for (std::int64_t& start : rows.starts) start -= first;
  return rows;
}

}  // namespace akin
