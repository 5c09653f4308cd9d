#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/columns/segment.h"
#include "server/engine/features/table.h"

namespace akin {

// A column's cells as numbered classes.
struct Classes {
  std::vector<std::string> names;  // In order of first appearance.
  Labels codes;                    // For each row, an index into `names`, or -1 where the cell is missing.
};

// The rows of one revision of a dataset, or new rows under its schema. Immutable. Column i of the table is column i
// of dataset(), whatever its role.
class StoredTable : public Table {
 public:
  static constexpr size_t kWholeCell = -1;

  // Cells that no segment holds are missing. The segments of each column come in the order of their rows.
  // `missing_counts`, if given, stand in for the dataset's.
  StoredTable(std::shared_ptr<const v1::Dataset> dataset, RowIndex rows, std::vector<Segment> segments,
              std::span<const std::int64_t> missing_counts = {});

  // For new rows, its counts still describe the stored ones.
  const v1::Dataset& dataset() const { return *dataset_; }
  const std::shared_ptr<const v1::Dataset>& shared_dataset() const { return dataset_; }
  const std::vector<Segment>& segments() const { return segments_; }

  std::vector<int> feature_columns() const;
  std::vector<int> shown_columns() const;
  std::optional<int> id_column() const { return id_column_; }
  std::optional<int> label_column() const { return ColumnWithRole(v1::COLUMN_ROLE_LABEL); }
  // A column of numbers, none missing or negative.
  std::optional<int> weight_column() const { return ColumnWithRole(v1::COLUMN_ROLE_WEIGHT); }
  // Returns INVALID_ARGUMENT, listing the columns, if none has this name.
  absl::StatusOr<int> FindColumn(std::string_view name) const;

  RowIndex rows() const override { return rows_; }
  std::span<const Column> columns() const override { return columns_; }
  void ReadNumbers(int column, RowRange range, Eigen::Ref<Matrix> out) const override;
  std::optional<FloatMatrixView> ViewFloats(int column, RowRange range) const override;
  SparseRows ReadSparse(int column, RowRange range) const override;
  // Also reads a column of numbers or dates, as it was written.
  std::vector<std::string> ReadStrings(int column, RowRange range) const override;

  Classes ReadClasses(int column) const;
  // Appends a cell of any type, as it was uploaded, to `out`, stopping soon after `max_bytes`. Returns false if its
  // value is missing.
  bool AppendOriginal(int column, RowIndex row, std::string& out, size_t max_bytes = kWholeCell) const;
  // The given columns of a row, each cut to `max_cell_bytes`, or to less if there are many.
  v1::Row ReadRow(RowIndex row, std::span<const int> columns, size_t max_cell_bytes = 16 << 10) const;

 private:
  // One column's cells from row `first` up to the next piece's.
  struct Piece {
    RowIndex first;
    Cells cells;
  };

  std::optional<int> ColumnWithRole(v1::ColumnRole role) const;
  const Piece* PieceAt(int column, RowIndex row) const;
  // Calls `visit(cells, rows within them, offset within range)` for each piece that overlaps `range`.
  template <typename Visit>
  void ForEachPiece(int column, RowRange range, const Visit& visit) const;

  std::shared_ptr<const v1::Dataset> dataset_;
  RowIndex rows_;
  std::vector<Segment> segments_;
  std::vector<Column> columns_;
  std::vector<std::vector<Piece>> pieces_;
  std::optional<int> id_column_ = ColumnWithRole(v1::COLUMN_ROLE_ID);
};

}  // namespace akin
