#include "client/cli/constraint_file.h"
#include "client/cli/output.h"
#include "client/cli/resources.h"
#include "client/cli/summary.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

using Line = std::vector<std::string>;

struct CampaignFlags : NameFlags {
  std::string campaign() const { return FullName("campaigns", name); }
};

absl::Status PrintCampaign(const absl::StatusOr<v1::Campaign>& campaign, const JsonFlag& flags) {
  RETURN_IF_ERROR(campaign.status());
  if (flags.json) {
    PrintJson(*campaign);
    return absl::OkStatus();
  }
  PrintTable({{"Name", fmt::format("{} ({})", campaign->name(), campaign->display_name())},
              {"Dataset", fmt::format("{}, revision {}", campaign->dataset(), campaign->dataset_revision())},
              {"Strategy", campaign->strategy()},
              {"Clusters", campaign->clusters() > 0 ? std::to_string(campaign->clusters()) : "unknown"},
              {"Budget", campaign->budget() > 0 ? Counted(campaign->budget(), "answer") : "none"},
              {"Instructions", campaign->instructions().empty() ? "none" : campaign->instructions()},
              {"State", EnumWord(campaign->state())},
              {"Progress", DescribeProgress(campaign->progress())}});
  return absl::OkStatus();
}

absl::Status RunCreate(const NewCampaignFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const v1::Campaign campaign, flags.Create(session));
  Print(campaign.name());
  return absl::OkStatus();
}

struct UpdateFlags : CampaignFlags {
  v1::Campaign values;
  std::vector<std::string> fields;

  void Declare(const Command& command) {
    CampaignFlags::Declare(command);
    const auto declare = [&](const std::string& flag, const std::string& help, const std::string& field) {
      command.Once(flag, help, [this, field](const std::string& text) {
        fields.push_back(field);
        return SetField(values, *v1::Campaign::descriptor()->FindFieldByName(field), text);
      });
    };
    declare("--name TEXT", "A name for people", "display_name");
    declare("--instructions TEXT", "What \"belong together\" should mean", "instructions");
    declare("--budget N", "The most answers; 0 means no limit", "budget");
    command.Once("--lease SECONDS", "How long a question waits for a quiet annotator",
                 [this](const std::string& text) -> absl::Status {
                   ASSIGN_OR_RETURN(const int64_t seconds, ParseCount(text, 1));
                   values.mutable_lease_duration()->set_seconds(seconds);
                   fields.emplace_back("lease_duration");
                   return absl::OkStatus();
                 });
  }
};

absl::Status RunUpdate(UpdateFlags& flags, Session& session) {
  if (flags.fields.empty()) return absl::InvalidArgumentError("Pass --name, --instructions, --budget or --lease.");
  flags.values.set_name(flags.campaign());
  return PrintCampaign(session.campaigns().Update(flags.values, flags.fields), flags);
}

struct ClustersFlags : CampaignFlags {
  OutFlags out;

  void Declare(const Command& command) {
    CampaignFlags::Declare(command);
    out.Declare(command);
  }
};

absl::Status RunClusters(const ClustersFlags& flags, Session& session) {
  RETURN_IF_ERROR(flags.out.Check());
  ASSIGN_OR_RETURN(const v1::Result result, session.campaigns().Clustering(flags.campaign()));
  RETURN_IF_ERROR(flags.out.Export(session, result.name()));
  return flags.out.path == "-" ? absl::OkStatus() : PrintResult(session, result, flags);
}

absl::Status RunSnapshot(const CampaignFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const v1::Result result, session.campaigns().Snapshot(flags.campaign()));
  flags.json ? PrintJson(result) : Print(result.name());
  return absl::OkStatus();
}

struct NameClusterFlags : CampaignFlags {
  v1::NameClusterRequest request;

  void Declare(const Command& command) {
    CampaignFlags::Declare(command);
    command.Field("CLUSTER", "The cluster's id", request, "cluster");
    command.Field("TEXT", "Its name; empty removes the name", request, "display_name");
  }
};

struct MergeFlags : CampaignFlags {
  v1::MergeClustersRequest request;

  void Declare(const Command& command) {
    CampaignFlags::Declare(command);
    command.Repeated("CLUSTER", "The ids of two or more clusters", [this](const std::string& text) -> absl::Status {
      ASSIGN_OR_RETURN(const int64_t cluster, ParseCount(text, 0, std::numeric_limits<int32_t>::max()));
      request.add_clusters(cluster);
      return absl::OkStatus();
    });
    command.Field("--annotator NAME", "Who rules so, for the log", request, "annotator");
  }
};

struct ImportFlags : CampaignFlags {
  v1::ImportConstraintsRequest request;
  FileFlags file;
  std::string label = "label";

  void Declare(const Command& command) {
    command.Text("NAME", "campaigns/ID", name);
    command.Text("--label COL", "The column of labels (default: label)", label);
    command.Field("--ruling", "Let no answer overrule these", request, "ruling");
    command.Field("--annotator NAME", "Where they came from, for the log", request, "annotator");
    file.Declare(command, "Pairs (left, right, verdict) or labelled rows (row, label)");
  }
};

absl::Status ImportAndReport(v1::ImportConstraintsRequest request, const CampaignFlags& flags, Session& session) {
  request.set_campaign(flags.campaign());
  ASSIGN_OR_RETURN(const int64_t count, session.campaigns().Import(std::move(request)));
  Notice(fmt::format("Recorded {}.", Counted(count, "constraint")));
  return absl::OkStatus();
}

absl::Status RunImport(ImportFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const v1::Campaign campaign, session.campaigns().Get(flags.campaign()));
  v1::ImportConstraintsRequest rulings = flags.request;
  rulings.set_ruling(true);
  RETURN_IF_ERROR(ReadConstraintFile(session, flags.file, flags.label, campaign.dataset(), flags.request, rulings));
  for (const v1::ImportConstraintsRequest& request : {flags.request, rulings}) {
    if (request.pairs_size() + request.labelled_rows_size() > 0)
      RETURN_IF_ERROR(ImportAndReport(request, flags, session));
  }
  return absl::OkStatus();
}

struct RuleFlags : CampaignFlags {
  v1::ImportConstraintsRequest request;

  void Declare(const Command& command) {
    command.Text("NAME", "campaigns/ID", name);
    request.set_ruling(true);
    v1::Answer& pair = *request.add_pairs();
    command.Field("LEFT", "A row's number, counted from 0", pair, "left");
    command.Field("RIGHT", "Another's", pair, "right");
    command.Field("VERDICT", "same or different", pair, "verdict");
    command.Field("--annotator NAME", "Who rules so, for the log", request, "annotator");
  }
};

struct ChangeFlags : CampaignFlags {
  v1::ChangeConstraintRequest request;

  void Declare(const Command& command) {
    CampaignFlags::Declare(command);
    command.Field("ID", "The answer's id, as `history` shows it", request, "constraint_id");
    command.Field("VERDICT", "same, different, skip or retracted", request, "verdict");
    command.Field("--annotator NAME", "Who changes it (default: owner)", request, "annotator");
  }
};

absl::Status PrintLog(const absl::StatusOr<std::vector<v1::Constraint>>& log, const JsonFlag& flags) {
  return PrintList(log, flags, {"Id", "Left", "Right", "Verdict", "Source", "By", "Time", "Status"},
                   [](const v1::Constraint& entry) {
                     const std::string status = entry.replaced_by() != 0
                                                    ? fmt::format("replaced by {}", entry.replaced_by())
                                                : entry.overruled() ? "overruled"
                                                                    : "";
                     return Line{std::to_string(entry.id()),      std::to_string(entry.left()),
                                 std::to_string(entry.right()),   EnumWord(entry.verdict()),
                                 EnumWord(entry.source()),        entry.annotator(),
                                 FormatTime(entry.create_time()), status};
                   });
}

absl::Status RunChange(ChangeFlags& flags, Session& session) {
  flags.request.set_campaign(flags.campaign());
  ASSIGN_OR_RETURN(const v1::Constraint entry, session.campaigns().Change(flags.request));
  return PrintLog(std::vector{entry}, flags);
}

struct ExportLogFlags : CampaignFlags {
  v1::ExportConstraintsRequest request;
  OutFlags out{.path = "-"};

  void Declare(const Command& command) {
    command.Text("NAME", "campaigns/ID", name);
    command.Field("--history", "Every entry, not only the verdicts that hold", request, "history");
    out.Declare(command, /*optional_columns=*/false);
  }
};

absl::Status RunExportLog(ExportLogFlags& flags, Session& session) {
  RETURN_IF_ERROR(flags.out.Check());
  flags.request.set_campaign(flags.campaign());
  flags.request.set_format(flags.out.Format());
  ASSIGN_OR_RETURN(const std::string file, session.campaigns().ExportConstraints(flags.request));
  return WriteFile(flags.out.path, [&](const Sink& sink) { return sink(file); });
}

std::string DescribeEntry(const v1::Constraint& entry) {
  return fmt::format("#{}: {} {} {} ({})", entry.id(), entry.left(), entry.verdict() == v1::VERDICT_SAME ? "=" : "≠",
                     entry.right(), entry.annotator());
}

absl::Status RunConflicts(const CampaignFlags& flags, Session& session) {
  return PrintList(session.campaigns().Conflicts(flags.campaign()), flags, {"Overruled", "Settled", "Contradicted by"},
                   [](const v1::Conflict& conflict) {
                     Line chain;
                     for (const v1::Constraint& entry : conflict.chain()) chain.push_back(DescribeEntry(entry));
                     return Line{DescribeEntry(conflict.overruled()), conflict.settled() ? "yes" : "no",
                                 fmt::format("{}", fmt::join(chain, "\n"))};
                   });
}

void AddLogCommands(const Command& campaigns) {
  campaigns.Add<ImportFlags>("import", "Add known pairs or labelled rows from a file", RunImport);
  campaigns.Add<ExportLogFlags>("export", "Write the constraints to a file", RunExportLog);
  campaigns.Add<CampaignFlags>("history", "List every answer, with who and when",
                               [](const CampaignFlags& flags, Session& session) {
                                 return PrintLog(session.campaigns().Constraints(flags.campaign()), flags);
                               });
  campaigns.Add<ChangeFlags>("change", "Change or retract an old answer", RunChange);
  campaigns.Add<RuleFlags>(
      "rule", "Give a verdict that no answer overrules",
      [](const RuleFlags& flags, Session& session) { return ImportAndReport(flags.request, flags, session); });
  campaigns.Add<CampaignFlags>("conflicts", "List the answers that others contradict", RunConflicts);
  campaigns.Add<CampaignFlags>(
      "neighborhoods", "List the rows known to belong together", [](const CampaignFlags& flags, Session& session) {
        return PrintList(session.campaigns().Neighborhoods(flags.campaign()), flags, {"Cluster", "Size", "Rows"},
                         [](const v1::Neighborhood& group) {
                           return Line{std::to_string(group.cluster()), std::to_string(group.rows_size()),
                                       fmt::format("{}", fmt::join(group.rows(), " "))};
                         });
      });
  campaigns.Add<CampaignFlags>(
      "annotators", "List who has answered, and how well", [](const CampaignFlags& flags, Session& session) {
        return PrintList(session.campaigns().Annotators(flags.campaign()), flags,
                         {"Name", "Answers", "Checked", "Overruled", "Estimated errors"}, [](const v1::Annotator& who) {
                           return Line{who.name(), std::to_string(who.answer_count()),
                                       std::to_string(who.checked_count()), std::to_string(who.overruled_count()),
                                       fmt::format("{:.1f}%", 100 * who.estimated_error_rate())};
                         });
      });
}

}  // namespace

void AddCampaignCommands(const Command& campaigns) {
  campaigns.Add<NewCampaignFlags>("create", "Start a campaign for others to answer, and print its name", RunCreate);
  campaigns.Add<JsonFlag>("list", "List the campaigns", [](const JsonFlag& flags, Session& session) {
    return PrintList(session.campaigns().List(), flags, {"Name", "Dataset", "State", "Answers", "Created", "Title"},
                     [](const v1::Campaign& campaign) {
                       return Line{campaign.name(),
                                   campaign.dataset(),
                                   EnumWord(campaign.state()),
                                   std::to_string(campaign.progress().answer_count()),
                                   FormatTime(campaign.create_time()),
                                   campaign.display_name()};
                     });
  });
  campaigns.Add<CampaignFlags>("get", "Show a campaign's progress", [](const CampaignFlags& flags, Session& session) {
    return PrintCampaign(session.campaigns().Get(flags.campaign()), flags);
  });
  campaigns.Add<UpdateFlags>("update", "Change its name, instructions, budget or lease", RunUpdate);
  campaigns.Add<ForcedDeleteFlags>("delete", "Delete campaigns", [](const ForcedDeleteFlags& flags, Session& session) {
    for (const std::string& name : flags.names)
      RETURN_IF_ERROR(session.campaigns().Delete(FullName("campaigns", name), flags.force));
    return absl::OkStatus();
  });
  campaigns.Add<ClustersFlags>("clusters", "Describe or export the clustering so far", RunClusters);
  campaigns.Add<CampaignFlags>("snapshot", "Freeze the clustering as a result, and print its name", RunSnapshot);
  campaigns.Add<NameClusterFlags>("name", "Name a cluster", [](const NameClusterFlags& flags, Session& session) {
    return PrintResult(
        session,
        session.campaigns().NameCluster(flags.campaign(), flags.request.cluster(), flags.request.display_name()),
        flags);
  });
  campaigns.Add<MergeFlags>("merge", "Rule that clusters are one", [](MergeFlags& flags, Session& session) {
    flags.request.set_campaign(flags.campaign());
    return PrintResult(session, session.campaigns().MergeClusters(flags.request), flags);
  });
  AddLogCommands(campaigns);
}

}  // namespace akin::cli
