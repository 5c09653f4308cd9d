#include "server/engine/features/selection.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "server/engine/core/points.h"
#include "server/engine/features/row_ranges.h"
#include "server/engine/features/sparse.h"

namespace akin {

bool HoldsNumbers(const Column& column) {
  return column.type == ColumnType::kNumber || column.type == ColumnType::kDate ||
         column.type == ColumnType::kEmbedding;
}

bool HoldsCounts(const Column& column) {
  constexpr int kWidestMeasurements = 100;
  return column.sparse && column.width > kWidestMeasurements;
}

std::string PartName(const Column& column, int part) {
  return column.width == 1 ? column.name : fmt::format("{}[{}]", column.name, part);
}

Selection::Selection(std::shared_ptr<const Table> table, std::vector<int> columns)
    : table_(std::move(table)), columns_(std::move(columns)) {
  for (int i = 0; i < size(); ++i) width_ += widths_.emplace_back(column(i).width);
}

Selection::Selection(std::shared_ptr<const Table> table, std::vector<int> columns, std::vector<int> widths)
    : table_(std::move(table)),
      columns_(std::move(columns)),
      widths_(std::move(widths)),
      width_(std::reduce(widths_.begin(), widths_.end())) {}

bool Selection::complete() const {
  for (int i = 0; i < size(); ++i) {
    if (!column(i).complete && !column(i).sparse) return false;
  }
  return true;
}

void Selection::ReadNumbers(RowRange range, Eigen::Ref<Matrix> out) const {
  for (int i = 0, first = 0; i < size(); first += widths_[i++]) {
    if (column(i).sparse) {
      Densify(SparseView::Of(ReadSparseColumn(i, range)), out.middleCols(first, widths_[i]));
    } else {
      table_->ReadNumbers(columns_[i], range, out.middleCols(first, widths_[i]));
    }
  }
}

Matrix Selection::GatherNumbers(std::span<const RowIndex> rows) const {
  Matrix gathered(std::ssize(rows), width_);
  ForEachRun(rows,
             [&](RowRange run, RowIndex position) { ReadNumbers(run, gathered.middleRows(position, run.count)); });
  return gathered;
}

std::optional<FloatMatrixView> Selection::ViewFloats(RowRange range) const {
  if (size() != 1 || column(0).sparse) return std::nullopt;
  return table_->ViewFloats(columns_[0], range);
}

SparseRows Selection::ReadSparse(RowRange range) const {
  if (column(0).sparse) return ReadSparseColumn(0, range);
  Matrix dense(range.count, width_);
  ReadNumbers(range, dense);
  const DensePoints<double> present(dense.array().isNaN().select(0, dense));
  SparseRows rows;
  present.ReadSparse({0, range.count}, rows);
  return rows;
}

SparseRows Selection::ReadSparseColumn(int i, RowRange range) const {
  SparseRows rows = table_->ReadSparse(columns_[i], range);
  if (column(i).width <= widths_[i]) return rows;
  return RenumberColumns(SparseView::Of(rows), [&](int column) { return column < widths_[i] ? column : -1; });
}

}  // namespace akin
