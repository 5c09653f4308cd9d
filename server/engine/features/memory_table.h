#pragma once

#include <string>
#include <variant>
#include <vector>

#include "server/engine/features/table.h"

namespace akin {

// A table that owns its cells. Add columns that all have the same number of rows, then share it.
class MemoryTable final : public Table {
 public:
  // A column of numbers, dates or embeddings, as wide as `values`. NaN is a missing value.
  void AddNumbers(std::string name, Matrix values, ColumnType type = ColumnType::kNumber);
  void AddFloats(std::string name, FloatMatrix values, ColumnType type = ColumnType::kNumber);
  void AddSparse(std::string name, SparseRows values, int width);
  void AddStrings(std::string name, std::vector<std::string> values, ColumnType type);

  RowIndex rows() const override { return rows_; }
  std::span<const Column> columns() const override { return columns_; }
  void ReadNumbers(int column, RowRange range, Eigen::Ref<Matrix> out) const override;
  std::optional<FloatMatrixView> ViewFloats(int column, RowRange range) const override;
  SparseRows ReadSparse(int column, RowRange range) const override;
  std::vector<std::string> ReadStrings(int column, RowRange range) const override;

 private:
  RowIndex rows_ = 0;
  std::vector<Column> columns_;
  std::vector<std::variant<Matrix, FloatMatrix, SparseRows, std::vector<std::string>>> cells_;
};

}  // namespace akin
