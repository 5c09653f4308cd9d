// Reads arbitrary bytes as each file format, then reads every cell back. The first byte picks the format and the
// second the options.

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "proto/status/macros.h"
#include "server/datasets/column_choices.h"
#include "server/datasets/new_rows.h"
#include "server/datasets/read_cells.h"
#include "server/datasets/readers/formats.h"

namespace akin {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

v1::FileOptions OptionsOf(std::uint8_t format, std::uint8_t bits) {
  v1::FileOptions options;
  options.set_format(static_cast<v1::FileFormat>(format % v1::FileFormat_ARRAYSIZE));
  options.set_delimiter(std::array{"", ";", " ", "tab"}[bits & 3]);
  if ((bits & 4) != 0) options.set_header((bits & 8) != 0);
  if ((bits & 16) != 0) options.set_decimal_mark(v1::DECIMAL_MARK_COMMA);
  if ((bits & 32) != 0) options.set_date_order(v1::DATE_ORDER_YMD);
  if ((bits & 64) != 0) options.set_skip_lines(1);
  return options;
}

// An upload, but from the heap, where a read past the end is noticed.
absl::StatusOr<std::shared_ptr<const StoredTable>> ReadTable(const Input& input) {
  ASSIGN_OR_RETURN(const std::unique_ptr<const RecordSource> source, OpenFile(input));
  ASSIGN_OR_RETURN(const auto parts, NameColumns(std::array{source.get()}));
  const std::vector<ColumnDraft>& drafts = parts.front();
  std::vector<v1::Column> columns = source->outline().columns;
  if (!source->outline().typed) {
    ASSIGN_OR_RETURN(const std::vector<ColumnProfile> profiles, ProfileColumns(*source, drafts, {}));
    columns = TypeColumns(drafts, profiles,
                          {input.options.decimal_mark(), input.options.date_order(), source->outline().delimiter});
  }
  std::vector<Binding> bindings(columns.size());
  for (int i = 0; i < std::ssize(columns); ++i) bindings[i] = {.index = i, .column = &columns[i], .field = i};
  const auto bytes = std::make_shared<std::string>();
  ASSIGN_OR_RETURN(const CellCounts counts, WriteSegment(*source, bindings, {}, AppendingTo(*bytes)));
  const auto dataset = std::make_shared<v1::Dataset>();
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i].set_width(counts.widths[i]);
    *dataset->add_columns() = columns[i];
  }
  dataset->set_row_count(counts.rows);
  RETURN_IF_ERROR(SettleRoles({}, *dataset));
  return std::make_shared<const StoredTable>(dataset, counts.rows, std::vector{Segment(*bytes, bytes, 0)},
                                             counts.missing);
}

void CheckCells(const StoredTable& table) {
  for (int i = 0; i < std::ssize(table.columns()); ++i) {
    const Column& column = table.columns()[i];
    table.ReadStrings(i, {0, table.rows()});
    if (column.sparse) {
      for (const int index : table.ReadSparse(i, {0, table.rows()}).columns) Require(index < column.width);
    } else if (!HoldsStrings(table.dataset().columns(i).type())) {
      Matrix values(table.rows(), column.width);
      table.ReadNumbers(i, {0, table.rows()}, values);
      Require(!values.array().isInf().any() && !(column.complete && values.hasNaN()));
    }
  }
  Require(v1::Dataset().ParseFromString(table.dataset().SerializeAsString()));  // Fails on text that is not UTF-8.
}

}  // namespace
}  // namespace akin

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  if (size < 2) return 0;
  akin::v1::UploadPart part;
  *part.mutable_options() = akin::OptionsOf(data[0], data[1]);
  const akin::Input input{
      data[0] < 128 ? "input" : "input.txt", {reinterpret_cast<const char*>(data) + 2, size - 2}, part.options()};
  const auto table = akin::ReadTable(input);
  if (!table.ok()) {
    akin::Require(absl::IsInvalidArgument(table.status()) || absl::IsOutOfRange(table.status()));
    return 0;
  }
  akin::CheckCells(**table);
  if (const auto again = akin::ReadNewFiles(**table, {{part, input.bytes}}); again.ok()) akin::CheckCells(**again);
  return 0;
}
