#include "server/engine/features/memory_table.h"

#include <utility>

#include "server/engine/features/sparse.h"

namespace akin {

void MemoryTable::AddNumbers(std::string name, Matrix values, ColumnType type) {
  rows_ = values.rows();
  columns_.push_back(
      {.name = std::move(name), .type = type, .width = static_cast<int>(values.cols()), .complete = !values.hasNaN()});
  cells_.emplace_back(std::in_place_type<Matrix>, std::move(values));
}

void MemoryTable::AddFloats(std::string name, FloatMatrix values, ColumnType type) {
  rows_ = values.rows();
  columns_.push_back(
      {.name = std::move(name), .type = type, .width = static_cast<int>(values.cols()), .complete = !values.hasNaN()});
  cells_.emplace_back(std::in_place_type<FloatMatrix>, std::move(values));
}

void MemoryTable::AddSparse(std::string name, SparseRows values, int width) {
  rows_ = values.rows();
  columns_.push_back({.name = std::move(name), .width = width, .sparse = true});
  cells_.emplace_back(std::in_place_type<SparseRows>, std::move(values));
}

void MemoryTable::AddStrings(std::string name, std::vector<std::string> values, ColumnType type) {
  rows_ = std::ssize(values);
  columns_.push_back({.name = std::move(name), .type = type});
  cells_.emplace_back(std::in_place_type<std::vector<std::string>>, std::move(values));
}

void MemoryTable::ReadNumbers(int column, RowRange range, Eigen::Ref<Matrix> out) const {
  if (const auto floats = ViewFloats(column, range)) {
    out = floats->cast<double>();
  } else {
    out = std::get<Matrix>(cells_[column]).middleRows(range.first, range.count);
  }
}

std::optional<FloatMatrixView> MemoryTable::ViewFloats(int column, RowRange range) const {
  const auto* floats = std::get_if<FloatMatrix>(&cells_[column]);
  if (floats == nullptr) return std::nullopt;
  return FloatMatrixView(floats->data() + (range.first * floats->cols()), range.count, floats->cols());
}

SparseRows MemoryTable::ReadSparse(int column, RowRange range) const {
  SparseRows rows;
  AppendRows(SparseView::Of(std::get<SparseRows>(cells_[column])).Slice(range), rows);
  return rows;
}

std::vector<std::string> MemoryTable::ReadStrings(int column, RowRange range) const {
  const auto& all = std::get<std::vector<std::string>>(cells_[column]);
  return {all.begin() + range.first, all.begin() + range.end()};
}

}  // namespace akin
