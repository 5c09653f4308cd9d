#include "server/results/export.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "proto/text/code_columns.h"
#include "server/results/codes.h"
#include "server/results/export_writer.h"

namespace akin {
namespace {

std::string JsonArray(const Matrix& values) {
  std::string json = "[";
  for (const double value : values.reshaped()) {
    if (json.size() > 1) json += ',';
    // A float that was widened is written as the float that it was.
    const auto narrow = static_cast<float>(value);
    json += std::isnan(value) ? "null" : narrow == value ? fmt::to_string(narrow) : fmt::to_string(value);
  }
  return json + "]";
}

struct CellScratch {
  Matrix values;
  std::string text;
};

// CSV gets a cell as it was uploaded. JSON gets numbers and vectors as such.
void WriteOriginal(const StoredTable& table, int index, RowIndex row, CellScratch& scratch, ExportWriter& writer) {
  auto& [values, text] = scratch;
  const Column& column = table.columns()[index];
  if (writer.json() && !column.sparse &&
      (column.type == ColumnType::kNumber || column.type == ColumnType::kEmbedding)) {
    values.resize(1, column.width);
    table.ReadNumbers(index, {row, 1}, values);
    return column.width == 1 ? writer.Number(values(0, 0)) : writer.Json(JsonArray(values));
  }
  text.clear();
  const bool present = table.AppendOriginal(index, row, text);
  present || !writer.json() ? writer.Text(text) : writer.Missing();
}

std::vector<std::string> ExportedColumns(const StoredTable& table, std::vector<std::string> own,
                                         std::span<const int> originals) {
  const std::set<std::string> reserved(own.begin(), own.end());
  const auto name_of = [&](int column) {
    std::string name = table.columns()[column].name;
    if (!reserved.contains(name)) return name;
    do name.insert(0, "input_");
    while (table.FindColumn(name).ok());
    return name;
  };
  if (table.id_column()) own.insert(own.begin() + 1, name_of(*table.id_column()));
  for (const int column : originals) own.push_back(name_of(column));
  return own;
}

// Writes the codes of a result's rows, in order, and computes them a part at a time.
class CodeCells {
 public:
  CodeCells(StoredResult::Predictor predictor, std::shared_ptr<const StoredTable> table)
      : predictor_(std::move(predictor)), table_(std::move(table)) {}

  std::vector<std::string> Columns() const {
    return CodeColumns(predictor_.coder->code_size(), predictor_.coder->membership_count());
  }

  // No row from `end` on will be asked for.
  absl::Status Write(RowIndex row, RowIndex end, ExportWriter& writer) {
    if (row >= held_.end()) {
      held_ = {row, std::min(CodedRowsInMessage(*predictor_.coder), end - row)};
      ASSIGN_OR_RETURN(codes_, EncodeRows(predictor_, table_, held_));
    }
    for (const FloatMatrix* part : {&codes_.values, &codes_.memberships, &codes_.errors}) {
      if (part->size() == 0) continue;
      for (const float value : part->row(row - held_.first)) writer.ExactNumber(value);
    }
    return absl::OkStatus();
  }

 private:
  StoredResult::Predictor predictor_;
  std::shared_ptr<const StoredTable> table_;
  RowRange held_;
  Codes codes_;
};

}  // namespace

absl::Status ExportAssignments(const StoredResult& result, const v1::ExportResultRequest& request,
                               Sender<v1::ExportChunk> send) {
  const StoredTable& table = *result.table();
  const std::optional<int> id_column = table.id_column();
  std::map<int, std::string> names;
  for (const v1::Cluster& cluster : result.details().clusters()) {
    if (!cluster.display_name().empty()) names[cluster.id()] = cluster.display_name();
  }
  std::vector<int> originals;
  for (int column = 0; request.original_columns() && column < std::ssize(table.columns()); ++column) {
    if (column != id_column) originals.push_back(column);
  }
  const bool named = !names.empty();
  std::vector<std::string> own = {"row", "cluster"};
  if (named) own.emplace_back("cluster_name");
  own.emplace_back("confidence");
  if (request.silhouettes()) own.emplace_back("silhouette");
  std::optional<CodeCells> codes;
  if (request.codes()) {
    ASSIGN_OR_RETURN(StoredResult::Predictor predictor, result.coding_predictor());
    codes.emplace(std::move(predictor), result.table());
    std::ranges::move(codes->Columns(), std::back_inserter(own));
  }

  ExportWriter writer(request.format(), ExportedColumns(table, own, originals), send);
  const std::span<const std::int32_t> labels = result.labels();
  const std::span<const float> confidences = result.confidences();
  return writer.WriteRows(table.rows(), [&](RowRange range, ExportWriter& part) -> absl::StatusOr<RowIndex> {
    std::optional<CodeCells> part_codes = codes;
    CellScratch scratch;
    RowIndex row = range.first;
    for (; row < range.end() && !part.full(); ++row) {
      part.Integer(row);
      if (id_column) WriteOriginal(table, *id_column, row, scratch, part);
      part.Integer(labels[row]);
      if (named) part.Text(names.contains(labels[row]) ? std::string_view(names.at(labels[row])) : "");
      part.Number(confidences[row]);
      if (request.silhouettes()) part.Number(result.SilhouetteOf(row));
      if (part_codes) RETURN_IF_ERROR(part_codes->Write(row, range.end(), part));
      for (const int column : originals) WriteOriginal(table, column, row, scratch, part);
      RETURN_IF_ERROR(part.EndRow());
    }
    return row - range.first;
  });
}

}  // namespace akin
