#include "server/engine/features/memory_table.h"

#include <utility>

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
  const auto& all = std::get<SparseRows>(cells_[column]);
  const std::int64_t first = all.starts[range.first];
  const std::int64_t last = all.starts[range.end()];
  SparseRows rows;
  for (RowIndex row = range.first; row < range.end(); ++row) rows.starts.push_back(all.starts[row + 1] - first);
  rows.columns.assign(all.columns.begin() + first, all.columns.begin() + last);
  rows.values.assign(all.values.begin() + first, all.values.begin() + last);
  return rows;
}

std::vector<std::string> MemoryTable::ReadStrings(int column, RowRange range) const {
  const auto& all = std::get<std::vector<std::string>>(cells_[column]);
  return {all.begin() + range.first, all.begin() + range.end()};
}

}  // namespace akin
