#include <map>

#include "client/cli/data_flags.h"
#include "client/cli/output.h"
#include "client/cli/terminal.h"
#include "client/cli/values.h"
#include "proto/text/code_columns.h"
#include "proto/text/escaping.h"

namespace akin::cli {
namespace {

struct PredictFlags {
  std::string result;
  FileFlags file;
  OutFlags out{.path = "-"};

  void Declare(const Command& command) {
    command.Text("RESULT", "results/ID, as from `cluster --keep`, or campaigns/ID for its clusters so far", result);
    out.Declare(command, OutFlags::Extras::kCodes);
    file.Declare(command);
  }
};

// In the order of CodeColumns.
std::vector<float> CodeValues(const v1::Codes& codes, int row) {
  std::vector<float> values;
  const auto take = [&](const google::protobuf::RepeatedField<float>& list, std::ptrdiff_t width) {
    if (!list.empty()) values.insert(values.end(), list.begin() + (row * width), list.begin() + ((row + 1) * width));
  };
  take(codes.values(), codes.code_size());
  take(codes.memberships(), codes.membership_count());
  take(codes.reconstruction_errors(), 1);
  return values;
}

// The columns of the dataset's own export, where an id column gives way to those that Akin adds.
std::vector<std::string> PredictedColumns(const v1::Dataset& dataset, const v1::Assignments& rows, bool named) {
  std::vector<std::string> columns = {"row", "cluster"};
  if (named) columns.emplace_back("cluster_name");
  columns.emplace_back("confidence");
  std::ranges::move(CodeColumns(rows.codes().code_size(), rows.codes().membership_count()),
                    std::back_inserter(columns));
  if (rows.ids().empty()) return columns;
  const std::string id = ColumnWithRole(dataset, v1::COLUMN_ROLE_ID).name();
  columns.insert(columns.begin() + 1, std::ranges::count(columns, id) > 0 ? "input_" + id : id);
  return columns;
}

absl::Status WritePredictions(const v1::Dataset& dataset, const v1::Assignments& rows,
                              const std::map<int, std::string>& names, bool jsonl, const Sink& sink) {
  const auto quoted = [&](const std::string& value) {
    std::string cell;
    (jsonl ? AppendJsonText : AppendCsvText)(value, cell);
    return cell;
  };
  std::vector<std::string> columns = PredictedColumns(dataset, rows, !names.empty());
  std::ranges::transform(columns, columns.begin(), quoted);
  std::string text = jsonl ? "" : fmt::format("{}\n", fmt::join(columns, ","));
  size_t column = 0;
  const auto add = [&](const std::string& value) {
    if (column > 0) text += jsonl ? ", " : ",";
    if (jsonl) text.append(column == 0 ? "{" : "").append(columns[column]).append(": ");
    text += value;
    ++column;
  };
  for (int row = 0; row < rows.clusters_size(); ++row, column = 0) {
    const int cluster = rows.clusters(row);
    add(std::to_string(row));
    if (!rows.ids().empty()) add(quoted(rows.ids(row)));
    add(std::to_string(cluster));
    if (!names.empty()) add(quoted(names.contains(cluster) ? names.at(cluster) : ""));
    add(fmt::format("{:.4f}", rows.confidences(row)));
    for (const float value : CodeValues(rows.codes(), row)) add(fmt::to_string(value));
    text += jsonl ? "}\n" : "\n";
    if (std::ssize(text) > client::kBatchBytes) RETURN_IF_ERROR(sink(std::exchange(text, "")));
  }
  return sink(text);
}

absl::Status RunPredict(const PredictFlags& flags, Session& session) {
  RETURN_IF_ERROR(flags.out.Check(flags.file.Files()));
  ASSIGN_OR_RETURN(const v1::Result result, flags.result.starts_with("campaigns/")
                                                ? session.campaigns().Clustering(flags.result)
                                                : session.results().Get(FullName("results", flags.result)));
  ASSIGN_OR_RETURN(const v1::Dataset dataset, session.datasets().Get(result.dataset()));
  std::map<int, std::string> names;
  for (const v1::Cluster& cluster : result.clusters()) {
    if (!cluster.display_name().empty()) names[cluster.id()] = cluster.display_name();
  }
  ASSIGN_OR_RETURN(const v1::Assignments rows,
                   session.results().Predict(result.name(), flags.file.Files(), flags.out.request.codes()));
  return WriteFile(flags.out.path, [&](const Sink& sink) {
    return WritePredictions(dataset, rows, names, flags.out.Format() == v1::EXPORT_FORMAT_JSONL, sink);
  });
}

}  // namespace

void AddPredictCommand(const Command& akin) {
  akin.Add<PredictFlags>("predict", "Place new rows in a result's clusters", RunPredict);
}

}  // namespace akin::cli
