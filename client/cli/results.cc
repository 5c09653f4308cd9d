#include "client/cli/output.h"
#include "client/cli/resources.h"

namespace akin::cli {
namespace {

struct ResultFlags : NameFlags {
  int64_t clusters = 0;

  void Declare(const Command& command) {
    NameFlags::Declare(command);
    command.Count("-k K", "Another number of clusters from its sweep", clusters, 1);
  }
  absl::StatusOr<v1::Result> Read(Session& session) const {
    const std::string full = FullName("results", name);
    return clusters > 0 ? session.results().Derive(full, clusters) : session.results().Get(full);
  }
};

struct ExportFlags {
  ResultFlags result;
  OutFlags out{.path = "-"};

  void Declare(const Command& command) {
    command.Text("NAME", "results/ID", result.name);
    command.Count("-k K", "Another number of clusters from its sweep", result.clusters, 1);
    out.Declare(command);
  }
};

absl::Status RunCenters(const ResultFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const v1::Result result, flags.Read(session));
  ASSIGN_OR_RETURN(const v1::ListClustersResponse all, session.results().Clusters(result.name()));
  Cells header = {"cluster", "size"};
  header.insert(header.end(), all.center_columns().begin(), all.center_columns().end());
  return PrintList<v1::Cluster>(std::vector(all.clusters().begin(), all.clusters().end()), flags, header,
                                [](const v1::Cluster& cluster) {
                                  Cells cells = {std::to_string(cluster.id()), std::to_string(cluster.size())};
                                  for (const double value : cluster.center())
                                    cells.push_back(fmt::format("{:.10g}", value));
                                  return cells;
                                });
}

absl::Status RunWeights(const NameFlags& flags, Session& session) {
  return PrintList(session.results().FeatureWeights(FullName("results", flags.name)), flags,
                   {"Feature", "Share", "Mean", "Values"}, [](const v1::FeatureWeight& weight) {
                     return Cells{weight.feature(), fmt::format("{:.4g}", weight.share()),
                                  fmt::format("{:.6g}", weight.mean()),
                                  fmt::format("{:.6g}", fmt::join(weight.values(), " "))};
                   });
}

}  // namespace

void AddResultCommands(const Command& results) {
  results.Add<JsonFlag>("list", "List the results", [](const JsonFlag& flags, Session& session) {
    return PrintList(session.results().List(), flags, {"Name", "Source", "Method", "Rows", "Clusters", "Created"},
                     [](const v1::Result& result) {
                       return Cells{result.name(),
                                    result.source(),
                                    result.method(),
                                    std::to_string(result.row_count()),
                                    std::to_string(result.cluster_count()),
                                    FormatTime(result.create_time())};
                     });
  });
  results.Add<ResultFlags>("get", "Describe a result's clusters", [](const ResultFlags& flags, Session& session) {
    return PrintResult(session, flags.Read(session), flags);
  });
  results.Add<ResultFlags>("centers", "Show each cluster's mean, in the input's units", RunCenters);
  results.Add<NameFlags>("weights", "Show the projection or feature weights that the method learned", RunWeights);
  results.Add<ExportFlags>("export", "Write the cluster of each row",
                           [](const ExportFlags& flags, Session& session) -> absl::Status {
                             RETURN_IF_ERROR(flags.out.Check());
                             ASSIGN_OR_RETURN(const v1::Result result, flags.result.Read(session));
                             return flags.out.Export(session, result.name());
                           });
  results.Add<DeleteFlags>("delete", "Delete snapshots", [](const DeleteFlags& flags, Session& session) {
    return flags.DeleteEach("results", [&](const std::string& name) { return session.results().Delete(name); });
  });
}

}  // namespace akin::cli
