#include "client/cli/hubness.h"

#include "client/cli/data_flags.h"
#include "client/cli/resources.h"

namespace akin::cli {
namespace {

std::vector<std::string> DescribeGroup(const std::string& kind, const v1::RowGroup& group) {
  constexpr int kMostRows = 5;
  const auto mean = [&](double value) { return group.measured_count() > 0 ? fmt::format("{:.3f}", value) : "-"; };
  std::vector<std::string> first;
  for (int i = 0; i < kMostRows && i < group.rows_size(); ++i) {
    first.push_back(fmt::format("{} ({})", group.rows(i), group.occurrences(i)));
  }
  return {kind,
          std::to_string(group.row_count()),
          mean(group.silhouette()),
          mean(group.own_distance()),
          mean(group.nearest_distance()),
          fmt::format("{}", fmt::join(first, ", "))};
}

struct HubnessFlags : JsonFlag {
  DataFlags data;
  FeatureFlags features;
  v1::MeasureHubnessRequest request;

  void Declare(const Command& command) {
    command.Field("--neighbors N", "How many neighbors each row lists (default: 10)", request, "neighbors");
    JsonFlag::Declare(command);
    data.Declare(command, "A file, - for standard input, datasets/ID or results/ID");
    features.Declare(command);
  }
};

absl::Status RunHubness(const HubnessFlags& flags, Session& session) {
  v1::MeasureHubnessRequest request = flags.request;
  if (flags.data.file.Names("results")) {
    if (flags.data.HasOptions()) return absl::InvalidArgumentError("A result's columns are fixed. Pass only its name.");
    request.set_name(flags.data.file.path);
  } else {
    ASSIGN_OR_RETURN(*request.mutable_name(), flags.data.Resolve(session));
  }
  ASSIGN_OR_RETURN(*request.mutable_features(), flags.features.Resolve(session));
  ASSIGN_OR_RETURN(const v1::HubnessReport report, session.results().Hubness(request));
  flags.json ? PrintJson(report) : PrintHubness(report);
  return absl::OkStatus();
}

}  // namespace

void PrintHubness(const v1::HubnessReport& report) {
  Print(fmt::format("Hubness: skewness {:.2f} with {}{}", report.skewness(), Counted(report.neighbors(), "neighbor"),
                    report.components() > 0 ? ", in " + Counted(report.components(), "principal component") : ""));
  PrintTable({{"Kind", "Rows", "Silhouette", "Own cluster", "Next cluster", "First rows (occurrences)"},
              DescribeGroup("Hubs", report.hubs()),
              DescribeGroup("Outliers", report.outliers()),
              DescribeGroup("Regular", report.regular())},
             2);
}

void AddHubnessCommand(const Command& akin) {
  akin.Add<HubnessFlags>("hubness", "Find the rows that are everybody's neighbor, and nobody's", RunHubness);
}

}  // namespace akin::cli
