#include "server/datasets/stored_table.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "server/datasets/column_choices.h"
#include "server/datasets/columns/text.h"
#include "server/engine/core/points.h"
#include "server/engine/features/sparse.h"

namespace akin {
namespace {

ColumnType EngineType(v1::ColumnType type) {
  switch (type) {
    case v1::COLUMN_TYPE_CATEGORY:
      return ColumnType::kCategory;
    case v1::COLUMN_TYPE_TEXT:
      return ColumnType::kText;
    case v1::COLUMN_TYPE_DATE:
      return ColumnType::kDate;
    case v1::COLUMN_TYPE_EMBEDDING:
      return ColumnType::kEmbedding;
    case v1::COLUMN_TYPE_IMAGE_LINK:
      return ColumnType::kImageLink;
    case v1::COLUMN_TYPE_ID:
      return ColumnType::kId;
    default:
      return ColumnType::kNumber;
  }
}

template <typename Predicate>
std::vector<int> ColumnsWhere(const v1::Dataset& dataset, const Predicate& holds) {
  std::vector<int> columns;
  for (int i = 0; i < dataset.columns_size(); ++i) {
    if (holds(dataset.columns(i))) columns.push_back(i);
  }
  return columns;
}

}  // namespace

StoredTable::StoredTable(std::shared_ptr<const v1::Dataset> dataset, RowIndex rows, std::vector<Segment> segments,
                         std::span<const std::int64_t> missing_counts)
    : dataset_(std::move(dataset)), rows_(rows), segments_(std::move(segments)), pieces_(dataset_->columns_size()) {
  columns_.reserve(pieces_.size());
  for (const v1::Column& column : dataset_->columns()) {
    const std::int64_t missing = missing_counts.empty() ? column.missing_count() : missing_counts[columns_.size()];
    columns_.push_back({column.name(), EngineType(column.type()), column.width(), column.sparse(), missing == 0});
  }
  const auto fill_gap = [](std::vector<Piece>& pieces, RowIndex until) {
    const RowIndex end = pieces.empty() ? 0 : pieces.back().first + pieces.back().cells.rows();
    if (end < until) pieces.push_back({end, Cells(nullptr, nullptr, until - end)});
  };
  for (const Segment& segment : segments_) {
    for (size_t i = 0; i < segment.columns().size(); ++i) {
      std::vector<Piece>& pieces = pieces_[segment.columns()[i]];
      fill_gap(pieces, segment.first_row());
      for (RowIndex batch = 0, first = segment.first_row(); batch < segment.batches(); ++batch) {
        first += pieces.emplace_back(first, segment.At(batch, i)).cells.rows();
      }
    }
  }
  for (std::vector<Piece>& pieces : pieces_) fill_gap(pieces, rows_);
}

std::vector<int> StoredTable::feature_columns() const {
  return ColumnsWhere(*dataset_, [](const v1::Column& column) { return column.role() == v1::COLUMN_ROLE_FEATURE; });
}

std::vector<int> StoredTable::shown_columns() const {
  return ColumnsWhere(*dataset_, [](const v1::Column& column) { return column.shown(); });
}

std::optional<int> StoredTable::ColumnWithRole(v1::ColumnRole role) const {
  const auto found = std::ranges::find(dataset_->columns(), role, &v1::Column::role);
  if (found == dataset_->columns().end()) return std::nullopt;
  return found - dataset_->columns().begin();
}

absl::StatusOr<int> StoredTable::FindColumn(std::string_view name) const {
  const auto found = std::ranges::find(columns_, name, &Column::name);
  if (found != columns_.end()) return found - columns_.begin();
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const Column& column : columns_) names.push_back(column.name);
  return UnknownColumnError(name, names);
}

const StoredTable::Piece* StoredTable::PieceAt(int column, RowIndex row) const {
  return &*(std::ranges::upper_bound(pieces_[column], row, {}, &Piece::first) - 1);
}

template <typename Visit>
void StoredTable::ForEachPiece(int column, RowRange range, const Visit& visit) const {
  if (range.count == 0) return;
  RowIndex row = range.first;
  for (const Piece* piece = PieceAt(column, row); row < range.end(); ++piece) {
    const RowIndex count = std::min(range.end(), piece->first + piece->cells.rows()) - row;
    visit(piece->cells, RowRange{row - piece->first, count}, row - range.first);
    row += count;
  }
}

void StoredTable::ReadNumbers(int column, RowRange range, Eigen::Ref<Matrix> out) const {
  ForEachPiece(column, range, [&](const Cells& cells, RowRange rows, RowIndex offset) {
    auto target = out.middleRows(offset, rows.count);
    if (!cells.present()) {
      target.setConstant(std::numeric_limits<double>::quiet_NaN());
    } else if (columns_[column].sparse) {
      Densify(cells.Sparse().Slice(rows), target);
    } else if (out.outerStride() == out.cols()) {
      cells.ReadNumbers(rows, target.data());
    } else if (out.cols() == 1) {
      thread_local std::vector<double> values;
      values.resize(rows.count);
      cells.ReadNumbers(rows, values.data());
      for (RowIndex i = 0; i < rows.count; ++i) target(i, 0) = values[i];
    } else {
      for (RowIndex i = 0; i < rows.count; ++i) cells.ReadNumbers({rows.first + i, 1}, target.row(i).data());
    }
  });
}

std::optional<FloatMatrixView> StoredTable::ViewFloats(int column, RowRange range) const {
  const Piece& piece = *PieceAt(column, range.first);
  if (!piece.cells.present() || range.end() > piece.first + piece.cells.rows()) return std::nullopt;
  const float* floats = piece.cells.Floats(range.first - piece.first);
  if (floats == nullptr) return std::nullopt;
  return FloatMatrixView(floats, range.count, columns_[column].width);
}

SparseRows StoredTable::ReadSparse(int column, RowRange range) const {
  SparseRows out;
  ForEachPiece(column, range, [&](const Cells& cells, RowRange rows, RowIndex /*offset*/) {
    if (cells.present()) {
      AppendRows(cells.Sparse().Slice(rows), out);
    } else {
      out.starts.insert(out.starts.end(), rows.count, std::ssize(out.values));
    }
  });
  return out;
}

std::vector<std::string> StoredTable::ReadStrings(int column, RowRange range) const {
  std::vector<std::string> strings(range.count);
  ForEachPiece(column, range, [&](const Cells& cells, RowRange rows, RowIndex offset) {
    for (RowIndex i = 0; cells.present() && i < rows.count; ++i) {
      if (!cells.AppendOriginal(rows.first + i, kWholeCell, strings[offset + i])) strings[offset + i].clear();
    }
  });
  return strings;
}

Classes StoredTable::ReadClasses(int column) const {
  Classes classes;
  classes.codes.reserve(rows_);
  absl::flat_hash_map<std::string, int> codes = {{"", -1}};
  for (std::int64_t block = 0; block < BlockCount(rows_); ++block) {
    for (const std::string& name : ReadStrings(column, BlockRange(block, rows_))) {
      const auto [entry, added] = codes.try_emplace(name, classes.names.size());
      if (added) classes.names.push_back(name);
      classes.codes.push_back(entry->second);
    }
  }
  return classes;
}

bool StoredTable::AppendOriginal(int column, RowIndex row, std::string& out, size_t max_bytes) const {
  const Piece& piece = *PieceAt(column, row);
  return piece.cells.present() && piece.cells.AppendOriginal(row - piece.first, max_bytes, out);
}

v1::Row StoredTable::ReadRow(RowIndex row, std::span<const int> columns, size_t max_cell_bytes) const {
  constexpr size_t kMaxRowBytes = 512 << 10;
  constexpr size_t kMaxIdBytes = 4 << 10;
  const size_t limit =
      std::min(max_cell_bytes, std::max<size_t>(kMaxRowBytes / std::max<size_t>(columns.size(), 1), 24));
  v1::Row result;
  result.set_index(row);
  std::string text;
  if (id_column_ && AppendOriginal(*id_column_, row, text, kMaxIdBytes)) {
    result.set_id(std::string(Utf8Prefix(text, kMaxIdBytes)));
  }
  for (const int column : columns) {
    v1::Cell& cell = *result.add_cells();
    cell.set_column(columns_[column].name);
    cell.set_type(dataset_->columns(column).type());
    text.clear();
    cell.set_missing(!AppendOriginal(column, row, text, limit));
    cell.set_truncated(text.size() > limit);
    cell.set_text(std::string(Utf8Prefix(text, limit)));
  }
  return result;
}

}  // namespace akin
