#include "client/cli/resources.h"

#include "client/cli/data_flags.h"
#include "client/cli/output.h"
#include "client/cli/summary.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

using Cells = std::vector<std::string>;

absl::Status PrintDataset(const absl::StatusOr<v1::Dataset>& dataset, const JsonFlag& flags) {
  RETURN_IF_ERROR(dataset.status());
  if (flags.json) {
    PrintJson(*dataset);
    return absl::OkStatus();
  }
  Print(fmt::format("{} ({}): {}, revision {}", dataset->name(), dataset->display_name(),
                    Counted(dataset->row_count(), "row"), dataset->revision()));
  for (const std::string& note : dataset->notes()) Print(note);
  Table table = {{"Column", "Type", "Role", "Shown", "Missing", "Note"}};
  for (const v1::Column& column : dataset->columns()) {
    table.push_back({column.name(),
                     EnumWord(column.type()) + (column.width() > 1 ? fmt::format("[{}]", column.width()) : ""),
                     EnumWord(column.role()), column.shown() ? "yes" : "no", std::to_string(column.missing_count()),
                     column.note()});
  }
  PrintTable(table, 2);
  return absl::OkStatus();
}

struct UploadFlags : JsonFlag {
  DataFlags data;

  void Declare(const Command& command) {
    command.Text("--name TEXT", "A name for people (default: the file's)", data.upload.display_name);
    JsonFlag::Declare(command);
    data.Declare(command, "A file, or - for standard input");
  }
};

absl::Status RunUpload(const UploadFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const v1::Dataset dataset, session.Upload(flags.data.file.Files(), flags.data.upload));
  session.Keep(dataset.name());
  if (flags.json) return PrintDataset(dataset, flags);
  for (const std::string& note : dataset.notes()) Notice(note);
  Notice(
      fmt::format("Stored {} of {}.", Counted(dataset.row_count(), "row"), Counted(dataset.columns_size(), "column")));
  Print(dataset.name());
  return absl::OkStatus();
}

struct AppendFlags : NameFlags {
  FileFlags file;

  void Declare(const Command& command) {
    NameFlags::Declare(command);
    file.Declare(command);
  }
};

struct RowsFlags : NameFlags {
  std::vector<int64_t> rows;

  void Declare(const Command& command) {
    NameFlags::Declare(command);
    command.Repeated("ROW", "Row numbers, counted from 0", [this](const std::string& text) -> absl::Status {
      ASSIGN_OR_RETURN(rows.emplace_back(), ParseCount(text));
      return absl::OkStatus();
    });
  }
};

absl::Status RunRows(const RowsFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const auto rows, session.datasets().Rows(FullName("datasets", flags.name), flags.rows));
  Cells header = {"row"};
  for (const v1::Cell& cell : rows.at(0).cells()) header.push_back(cell.column());
  return PrintList<v1::Row>(rows, flags, header, [](const v1::Row& row) {
    Cells cells = {std::to_string(row.index())};
    for (const v1::Cell& cell : row.cells()) cells.push_back(cell.text());
    return cells;
  });
}

void AddDatasetCommands(const Command& datasets) {
  datasets.Add<UploadFlags>("upload", "Store a file, and print the dataset's name", RunUpload);
  datasets.Add<AppendFlags>("append", "Add a file's rows to a dataset", [](const AppendFlags& flags, Session& session) {
    return PrintDataset(session.Upload(flags.file.Files(), {.append_to = FullName("datasets", flags.name)}), flags);
  });
  datasets.Add<JsonFlag>("list", "List the datasets", [](const JsonFlag& flags, Session& session) {
    return PrintList(session.datasets().List(), flags, {"Name", "Rows", "Columns", "MB", "Stored", "Title"},
                     [](const v1::Dataset& dataset) {
                       return Cells{dataset.name(),
                                    std::to_string(dataset.row_count()),
                                    std::to_string(dataset.columns_size()),
                                    fmt::format("{:.1f}", dataset.size_bytes() / 1e6),
                                    FormatTime(dataset.update_time()),
                                    dataset.display_name()};
                     });
  });
  datasets.Add<NameFlags>("get", "Show how each column was read", [](const NameFlags& flags, Session& session) {
    return PrintDataset(session.datasets().Get(FullName("datasets", flags.name)), flags);
  });
  datasets.Add<RowsFlags>("rows", "Show rows as they were uploaded", RunRows);
  datasets.Add<ForcedDeleteFlags>("delete", "Delete datasets", [](const ForcedDeleteFlags& flags, Session& session) {
    for (const std::string& name : flags.names)
      RETURN_IF_ERROR(session.datasets().Delete(FullName("datasets", name), flags.force));
    return absl::OkStatus();
  });
}

absl::Status PrintJobs(const absl::StatusOr<std::vector<v1::Job>>& jobs, const JsonFlag& flags) {
  return PrintList(
      jobs, flags, {"Name", "Dataset", "Method", "k", "State", "Created", "Outcome"}, [](const v1::Job& job) {
        const std::string outcome =
            job.has_progress() ? fmt::format("{}, {:.0f}%", job.progress().stage(), 100 * job.progress().fraction())
                               : job.result() + job.error().message();
        return Cells{job.name(),
                     job.dataset(),
                     job.method(),
                     job.clusters() > 0 ? std::to_string(job.clusters()) : "auto",
                     EnumWord(job.state()),
                     FormatTime(job.create_time()),
                     outcome};
      });
}

absl::Status PrintJob(const absl::StatusOr<v1::Job>& job, const JsonFlag& flags) {
  return job.ok() ? PrintJobs(std::vector{*job}, flags) : job.status();
}

void AddJobCommands(const Command& jobs) {
  jobs.Add<JsonFlag>("list", "List the jobs",
                     [](const JsonFlag& flags, Session& session) { return PrintJobs(session.jobs().List(), flags); });
  jobs.Add<NameFlags>("get", "Show a job", [](const NameFlags& flags, Session& session) {
    return PrintJob(session.jobs().Get(FullName("jobs", flags.name)), flags);
  });
  jobs.Add<NameFlags>("watch", "Wait for a job; Ctrl-C leaves it running",
                      [](const NameFlags& flags, Session& session) {
                        return PrintJob(WatchJob(session, FullName("jobs", flags.name)), flags);
                      });
  jobs.Add<NameFlags>("cancel", "Stop a job", [](const NameFlags& flags, Session& session) {
    return PrintJob(session.jobs().Cancel(FullName("jobs", flags.name)), flags);
  });
  jobs.Add<DeleteFlags>("delete", "Delete jobs with their results", [](const DeleteFlags& flags, Session& session) {
    for (const std::string& name : flags.names) RETURN_IF_ERROR(session.jobs().Delete(FullName("jobs", name)));
    return absl::OkStatus();
  });
}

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
    for (const std::string& name : flags.names) RETURN_IF_ERROR(session.results().Delete(FullName("results", name)));
    return absl::OkStatus();
  });
}

absl::Status RunMethods(const JsonFlag& flags, Session& session) {
  ASSIGN_OR_RETURN(const std::vector<v1::Method> methods, session.jobs().Methods());
  for (const v1::Method& method : methods) {
    if (flags.json) {
      PrintJson(method);
      continue;
    }
    PrintTable({{method.name(), method.summary() + (method.chooses_clusters() ? "" : " It needs -k.")}});
    Table options;
    for (const v1::MethodOption& option : method.options())
      options.push_back({option.name(), fmt::format("({}) {}", option.type(), option.description())});
    PrintTable(options, 4);
    Print("");
  }
  return absl::OkStatus();
}

struct NoFlags {
  void Declare(const Command& /*command*/) {}
};

}  // namespace

std::string FormatTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(time.seconds()), absl::LocalTimeZone());
}

absl::Status PrintResult(Session& session, const absl::StatusOr<v1::Result>& result, const JsonFlag& flags) {
  RETURN_IF_ERROR(result.status());
  if (!flags.json) return PrintSummary(session, *result);
  PrintJson(*result);
  return absl::OkStatus();
}

void AddResourceCommands(const Command& akin) {
  akin.Add<JsonFlag>("methods", "List the clustering methods with their options", RunMethods);
  akin.Add<NoFlags>("strategies", "List the ways of choosing questions, the default first",
                    [](const NoFlags&, Session& session) -> absl::Status {
                      ASSIGN_OR_RETURN(const std::vector<std::string> strategies, session.campaigns().Strategies());
                      for (const std::string& strategy : strategies) Print(strategy);
                      return absl::OkStatus();
                    });
  AddDatasetCommands(akin.Family("datasets", "Upload, append to, list and delete stored tables"));
  AddJobCommands(akin.Family("jobs", "List, watch, cancel and delete jobs"));
  AddResultCommands(akin.Family("results", "Read and export stored clusterings"));
  AddCampaignCommands(akin.Family("campaigns", "Run a campaign of questions as its owner"));
}

}  // namespace akin::cli
