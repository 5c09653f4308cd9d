#include "client/cli/cluster_plot.h"
#include "client/cli/constraint_file.h"
#include "client/cli/data_flags.h"
#include "client/cli/json.h"
#include "client/cli/output.h"
#include "client/cli/summary.h"
#include "client/cli/terminal.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

struct ClusterFlags {
  DataFlags data;
  FeatureFlags features;
  OutFlags out;
  PlotFlag plot;
  v1::Job job;
  std::string init;
  std::string constraints;
  std::string update;
  int64_t at = 0;
  bool json = false;
  bool keep = false;

  absl::Status SetOption(const std::string& name, const std::string& value) {
    if (job.mutable_options()->insert({name, value}).second) return absl::OkStatus();
    return absl::InvalidArgumentError("the option " + name + " is given twice.");
  }

  void Declare(const Command& command) {
    command.Field("-k K", "The number of clusters (default: chosen from the data)", job, "clusters");
    command.Field("--method NAME", "See `akin methods` (default: auto)", job, "method");
    command.Repeated("--option NAME=VALUE", "An option of the method", [this](const std::string& text) {
      const size_t equals = text.find('=');
      if (equals == std::string::npos) return absl::InvalidArgumentError("write it as NAME=VALUE.");
      return SetOption(text.substr(0, equals), text.substr(equals + 1));
    });
    command.Text("--init CENTERS", "A file whose rows are the starting centers", init);
    command.Text("--constraints PAIRS", "A file of left, right (or left_id, right_id) and verdict, or a campaign",
                 constraints);
    command.Text("--update RESULT", "Continue from a result of deep, after rows were appended", update);
    command.Once("--max-iterations N", "The most passes over the rows",
                 [this](const std::string& text) { return SetOption("max_iterations", text); });
    command.Once("--tolerance T", "Stop once the centers move this little",
                 [this](const std::string& text) { return SetOption("tolerance", text); });
    command.Field("--seed N", "The same seed gives the same clusters", job, "seed");
    command.Field("--threads N", "The most threads to use (default: all cores)", job, "threads");
    command.Count("--at K", "Report this k of the method's sweep", at, 1);
    command.Switch("--keep", "Leave the dataset, job and result stored", keep);
    command.Under("Output").Switch("--json", "Print one JSON object, not a summary", json);
    out.Declare(command);
    plot.Declare(command);
    data.Declare(command);
    features.Declare(command);
  }
};

absl::StatusOr<v1::Job> RunJob(const ClusterFlags& flags, Session& session) {
  v1::Job wanted = flags.job;
  ASSIGN_OR_RETURN(*wanted.mutable_dataset(), flags.data.Resolve(session));
  ASSIGN_OR_RETURN(*wanted.mutable_features(), flags.features.Resolve(session));
  if (!flags.init.empty()) {
    ASSIGN_OR_RETURN((*wanted.mutable_options())["initial_centers"], ResolveDataset(session, flags.init));
  }
  if (!flags.constraints.empty()) {
    ASSIGN_OR_RETURN((*wanted.mutable_options())["constraints"],
                     ResolveConstraints(session, flags.constraints, wanted.dataset()));
    if (wanted.method().empty()) wanted.set_method("guided");
  }
  if (!flags.update.empty()) {
    (*wanted.mutable_options())["update"] = FullName("results", flags.update);
    if (wanted.method().empty()) wanted.set_method("deep");
  }
  ASSIGN_OR_RETURN(const v1::Job queued, session.uninterruptible().jobs().Create(wanted));
  session.AddTemporary(queued.name());
  ASSIGN_OR_RETURN(v1::Job job, session.Watch(queued.name()));
  if (flags.keep) {
    RETURN_IF_ERROR(session.Keep({job.name(), job.dataset(), job.features().word_vectors()}));
    Notice(fmt::format("Kept {}, {} and {}.", job.dataset(), job.name(), job.result()));
  }
  return job;
}

absl::Status RunCluster(const ClusterFlags& flags, Session& session) {
  if (flags.json && flags.out.path == "-") return absl::InvalidArgumentError("With --json, --out has to name a file.");
  std::vector<client::File> inputs = flags.data.file.Files();
  inputs.insert(inputs.end(), {{flags.init}, {flags.constraints}, {flags.features.options.word_vectors()}});
  RETURN_IF_ERROR(flags.out.Check(inputs));
  RETURN_IF_ERROR(flags.plot.Check(inputs, flags.out));

  ASSIGN_OR_RETURN(const v1::Job job, RunJob(flags, session));
  ASSIGN_OR_RETURN(const v1::Result result, flags.at > 0 ? session.results().Derive(job.result(), flags.at)
                                                         : session.results().Get(job.result()));
  RETURN_IF_ERROR(flags.out.Export(session, result.name()));
  RETURN_IF_ERROR(flags.plot.Draw(session, result));
  if (flags.json) {
    PrintRaw(fmt::format("{{\"compute_seconds\": {}, \"kept\": {}, {}\n", job.compute_seconds(), flags.keep,
                         ToJson(result).substr(1)));
  } else if (flags.out.path != "-") {
    RETURN_IF_ERROR(PrintSummary(session, result));
    Print(fmt::format("\nComputed in {:.3f} s.", job.compute_seconds()));
    if (flags.keep && !result.sweep().empty()) {
      Notice("For another k: " + session.CommandLine({"results", "get", job.result(), "-k", "K"}));
    }
  }
  return absl::OkStatus();
}

}  // namespace

void AddClusterCommand(const Command& akin) {
  akin.Add<ClusterFlags>("cluster", "Cluster a file, and describe the clusters", RunCluster);
}

}  // namespace akin::cli
