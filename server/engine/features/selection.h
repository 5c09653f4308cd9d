#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "server/engine/features/table.h"

namespace akin {

// Whether the column is read with ReadNumbers or ReadSparse, not ReadStrings.
bool HoldsNumbers(const Column& column);
// Whether the column is sparse and too wide to be a table of measurements that was only saved sparsely.
bool HoldsCounts(const Column& column);
// "age", or "pixels[12]" for a part of a wide column.
std::string PartName(const Column& column, int part);

// Some columns of a table, read side by side and in the shape that the reader expects: a sparse column can be read
// as a dense one and the other way round, and is cut or padded to the expected width.
class Selection {
 public:
  // Each column is expected to be as it is.
  Selection(std::shared_ptr<const Table> table, std::vector<int> columns);
  Selection(std::shared_ptr<const Table> table, std::vector<int> columns, std::vector<int> widths);

  const Table& table() const { return *table_; }
  RowIndex rows() const { return table_->rows(); }
  int size() const { return static_cast<int>(columns_.size()); }
  int width() const { return width_; }
  const Column& column(int i) const { return table_->columns()[columns_[i]]; }
  // Whether the table says that no value is missing.
  bool complete() const;

  void ReadNumbers(RowRange range, Eigen::Ref<Matrix> out) const;
  Matrix GatherNumbers(std::span<const RowIndex> rows) const;
  std::optional<FloatMatrixView> ViewFloats(RowRange range) const;
  // These two read a selection of one column. In sparse rows, a missing value is 0.
  SparseRows ReadSparse(RowRange range) const;
  std::vector<std::string> ReadStrings(RowRange range) const { return table_->ReadStrings(columns_[0], range); }

 private:
  SparseRows ReadSparseColumn(int i, RowRange range) const;

  std::shared_ptr<const Table> table_;
  std::vector<int> columns_;
  std::vector<int> widths_;
  int width_ = 0;
};

}  // namespace akin
