#include "client/cli/constraint_file.h"

#include <absl/strings/ascii.h>

#include <map>
#include <unordered_map>

#include "client/cli/terminal.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

// A row's cells by column, without the missing ones.
using Entry = std::map<std::string, std::string>;

Entry ToEntry(const v1::Row& row) {
  Entry entry;
  for (const v1::Cell& cell : row.cells()) {
    if (!cell.missing()) entry[cell.column()] = std::string(absl::StripAsciiWhitespace(cell.text()));
  }
  return entry;
}

// Finds the dataset's row that an entry means.
class RowFinder {
 public:
  RowFinder(Session& session, const v1::Dataset& dataset)
      : session_(session), dataset_(dataset.name()), id_column_(ColumnWithRole(dataset, v1::COLUMN_ROLE_ID).name()) {}

  const std::string& id_column() const { return id_column_; }

  // An id is preferred to a number, since it still means the same row after the data has been sorted.
  absl::StatusOr<int64_t> Find(const Entry& entry, const std::string& number_column, const std::string& id_column) {
    if (!id_column_.empty() && entry.contains(id_column)) return FindId(entry.at(id_column));
    if (entry.contains(number_column)) return ParseCount(entry.at(number_column));
    if (entry.contains(id_column)) {
      return absl::InvalidArgumentError("it names a row by id, but the data has no id column. Choose one with --id.");
    }
    return absl::InvalidArgumentError(fmt::format("it has no \"{}\".", number_column));
  }

 private:
  static constexpr int64_t kSeveral = -1;

  absl::StatusOr<int64_t> FindId(const std::string& id) {
    if (rows_.empty()) {
      v1::ListRowsRequest request;
      request.set_parent(dataset_);
      request.add_columns(id_column_);
      RETURN_IF_ERROR(session_.datasets().ForEachRow(request, [&](const v1::Row& row) {
        const auto [place, fresh] = rows_.emplace(ToEntry(row)[id_column_], row.index());
        if (!fresh) place->second = kSeveral;
        return absl::OkStatus();
      }));
    }
    auto found = rows_.find(id);
    if (found == rows_.end() && id.starts_with('\''))
      found = rows_.find(id.substr(1));  // As exported for spreadsheets.
    if (found != rows_.end() && found->second != kSeveral) return found->second;
    return absl::InvalidArgumentError(
        fmt::format("{} rows of {} have the id \"{}\".", found == rows_.end() ? "no" : "several", dataset_, id));
  }

  Session& session_;
  std::string dataset_;
  std::string id_column_;
  std::unordered_map<std::string, int64_t> rows_;
};

absl::Status AddPair(const Entry& entry, RowFinder& finder, v1::ImportConstraintsRequest& request) {
  const std::string verdict = absl::AsciiStrToLower(entry.at("verdict"));
  if (verdict != "same" && verdict != "different") {
    return absl::InvalidArgumentError(fmt::format("the verdict \"{}\" is not same or different.", verdict));
  }
  ASSIGN_OR_RETURN(const int64_t left, finder.Find(entry, "left", "left_id"));
  ASSIGN_OR_RETURN(const int64_t right, finder.Find(entry, "right", "right_id"));
  *request.add_pairs() = client::MakeAnswer(left, right, verdict == "same" ? v1::VERDICT_SAME : v1::VERDICT_DIFFERENT);
  return absl::OkStatus();
}

absl::Status AddLabelledRow(const Entry& entry, const std::string& label, RowFinder& finder,
                            v1::ImportConstraintsRequest& request) {
  // An export gives the row that holds a cluster's name as `left`.
  const bool exported = entry.contains("left") && !entry.contains("row") && !entry.contains(finder.id_column());
  ASSIGN_OR_RETURN(const int64_t row,
                   exported ? finder.Find(entry, "left", "left_id") : finder.Find(entry, "row", finder.id_column()));
  v1::LabelledRow& labelled = *request.add_labelled_rows();
  labelled.set_row(row);
  labelled.set_label(label);
  return absl::OkStatus();
}

// `source` is what the user calls `table`.
absl::Status ReadEntries(Session& session, const std::string& source, const v1::Dataset& table,
                         const std::string& label_column, const std::string& dataset,
                         v1::ImportConstraintsRequest& request, v1::ImportConstraintsRequest& rulings) {
  ASSIGN_OR_RETURN(const v1::Dataset target, session.datasets().Get(dataset));
  RowFinder finder(session, target);
  v1::ListRowsRequest all;
  all.set_parent(table.name());
  int64_t left_out = 0;
  RETURN_IF_ERROR(session.datasets().ForEachRow(all, [&](const v1::Row& row) {
    const Entry entry = ToEntry(row);
    absl::Status status;
    const auto has = [&](const char* column, const char* word) {
      return entry.contains(column) && absl::AsciiStrToLower(entry.at(column)) == word;
    };
    // An exported history also has entries that no longer hold.
    const bool holds = !has("status", "replaced") && !has("status", "overruled");
    if (holds && entry.contains("verdict") && !has("verdict", "skip") && !has("verdict", "retracted")) {
      status = AddPair(entry, finder, has("source", "ruling") ? rulings : request);
    } else if (entry.contains(label_column)) {
      status = AddLabelledRow(entry, entry.at(label_column), finder, request);
    } else {
      ++left_out;
    }
    if (!absl::IsInvalidArgument(status)) return status;
    return absl::InvalidArgumentError(
        fmt::format("{}, entry {}: {}", source, row.index() + 1, std::string(status.message())));
  }));
  if (left_out > 0 && left_out < table.row_count())
    Notice(fmt::format("Left out {} with no label or verdict that holds.", Counted(left_out, "line")));
  return absl::OkStatus();
}

void AddRecords(const v1::ImportConstraintsRequest& request, const std::string& source, v1::Rows& rows) {
  for (const v1::Answer& pair : request.pairs()) {
    v1::Record& record = *rows.add_records();
    record.add_values()->set_number(static_cast<double>(pair.left()));
    record.add_values()->set_number(static_cast<double>(pair.right()));
    record.add_values()->set_text(EnumWord(pair.verdict()));
    record.add_values()->set_text(source);
  }
}

}  // namespace

absl::Status ReadConstraintFile(Session& session, const FileFlags& file, const std::string& label_column,
                                const std::string& dataset, v1::ImportConstraintsRequest& request,
                                v1::ImportConstraintsRequest& rulings) {
  ASSIGN_OR_RETURN(const v1::Dataset table, session.Upload(file.Files()));
  RETURN_IF_ERROR(ReadEntries(session, file.path, table, label_column, dataset, request, rulings));
  if (request.pairs_size() + request.labelled_rows_size() + rulings.pairs_size() > 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("{} has nothing to import. It needs the columns left, right and verdict, or row and {}.", file.path,
                  label_column));
}

absl::StatusOr<std::string> ResolveConstraints(Session& session, const std::string& source,
                                               const std::string& dataset) {
  if (FileFlags{.path = source}.Names("campaigns")) return source;
  ASSIGN_OR_RETURN(std::string name, ResolveDataset(session, source));
  ASSIGN_OR_RETURN(const v1::Dataset table, session.datasets().Get(name));
  const auto holds_ids = [](const v1::Column& column) {
    return column.name() == "left_id" || column.name() == "right_id";
  };
  if (std::ranges::none_of(table.columns(), holds_ids)) return name;

  v1::ImportConstraintsRequest answers;
  v1::ImportConstraintsRequest rulings;
  RETURN_IF_ERROR(ReadEntries(session, source, table, /*label_column=*/"", dataset, answers, rulings));
  v1::Rows rows;
  for (const char* column : {"left", "right", "verdict", "source"}) rows.add_column_names(column);
  AddRecords(answers, "import", rows);
  AddRecords(rulings, "ruling", rows);
  if (rows.records().empty()) {
    return absl::InvalidArgumentError(source + " has no pair whose verdict is same or different.");
  }
  ASSIGN_OR_RETURN(const v1::Dataset numbered,
                   session.UploadParts({client::FromRecords(std::move(rows))}, {.display_name = table.display_name()}));
  return numbered.name();
}

}  // namespace akin::cli
