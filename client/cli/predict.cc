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
    command.Text("RESULT", "results/ID, from `cluster --keep` or `campaigns snapshot`", result);
    out.Declare(command, /*optional_columns=*/false);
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

absl::Status WritePredictions(const v1::Assignments& rows, const std::map<int, std::string>& names, bool jsonl,
                              const Sink& sink) {
  const bool has_ids = !rows.ids().empty();
  const std::vector<std::string> code_columns = CodeColumns(rows.codes().code_size(), rows.codes().membership_count());
  std::string text = jsonl ? ""
                           : fmt::format("row,{}cluster,{}confidence{}{}\n", has_ids ? "id," : "",
                                         names.empty() ? "" : "cluster_name,", code_columns.empty() ? "" : ",",
                                         fmt::join(code_columns, ","));
  const auto add = [&](std::string_view key, const std::string& value) {
    text += jsonl ? fmt::format(", \"{}\": {}", key, value) : "," + value;
  };
  const auto quoted = [&](const std::string& value) {
    std::string cell;
    (jsonl ? AppendJsonText : AppendCsvText)(value, cell);
    return cell;
  };
  for (int row = 0; row < rows.clusters_size(); ++row) {
    text += (jsonl ? "{\"row\": " : "") + std::to_string(row);
    if (has_ids) add("id", quoted(rows.ids(row)));
    add("cluster", std::to_string(rows.clusters(row)));
    if (!names.empty())
      add("cluster_name", quoted(names.contains(rows.clusters(row)) ? names.at(rows.clusters(row)) : ""));
    add("confidence", fmt::format("{:.4f}", rows.confidences(row)));
    const std::vector<float> values = CodeValues(rows.codes(), row);
    for (size_t column = 0; column < values.size(); ++column) add(code_columns[column], fmt::to_string(values[column]));
    text += jsonl ? "}\n" : "\n";
    if (std::ssize(text) > client::kBatchBytes) RETURN_IF_ERROR(sink(std::exchange(text, "")));
  }
  return sink(text);
}

absl::Status RunPredict(const PredictFlags& flags, Session& session) {
  RETURN_IF_ERROR(flags.out.Check(flags.file.Files()));
  ASSIGN_OR_RETURN(const v1::Result result, session.results().Get(FullName("results", flags.result)));
  std::map<int, std::string> names;
  for (const v1::Cluster& cluster : result.clusters()) {
    if (!cluster.display_name().empty()) names[cluster.id()] = cluster.display_name();
  }
  ASSIGN_OR_RETURN(const v1::Assignments rows,
                   session.results().Predict(result.name(), flags.file.Files(), flags.out.request.codes()));
  return WriteFile(flags.out.path, [&](const Sink& sink) {
    return WritePredictions(rows, names, flags.out.Format() == v1::EXPORT_FORMAT_JSONL, sink);
  });
}

}  // namespace

void AddPredictCommand(const Command& akin) {
  akin.Add<PredictFlags>("predict", "Place new rows in a result's clusters", RunPredict);
}

}  // namespace akin::cli
