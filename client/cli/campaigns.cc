#include "client/cli/cluster_plot.h"
#include "client/cli/data_flags.h"
#include "client/cli/resources.h"
#include "client/cli/summary.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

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
  PlotFlag plot;

  void Declare(const Command& command) {
    CampaignFlags::Declare(command);
    out.Declare(command);
    plot.Declare(command);
  }
};

absl::Status RunClusters(const ClustersFlags& flags, Session& session) {
  RETURN_IF_ERROR(flags.out.Check());
  RETURN_IF_ERROR(flags.plot.Check({}, flags.out));
  ASSIGN_OR_RETURN(const v1::Result result, session.campaigns().Clustering(flags.campaign()));
  RETURN_IF_ERROR(flags.out.Export(session, result.name()));
  RETURN_IF_ERROR(flags.plot.Draw(session, result));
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

}  // namespace

void AddCampaignCommands(const Command& campaigns) {
  campaigns.Add<NewCampaignFlags>("create", "Start a campaign for others to answer, and print its name", RunCreate);
  campaigns.Add<JsonFlag>("list", "List the campaigns", [](const JsonFlag& flags, Session& session) {
    return PrintList(session.campaigns().List(), flags, {"Name", "Dataset", "State", "Answers", "Created", "Title"},
                     [](const v1::Campaign& campaign) {
                       return Cells{campaign.name(),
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
    return flags.DeleteEach("campaigns",
                            [&](const std::string& name) { return session.campaigns().Delete(name, flags.force); });
  });
  campaigns.Add<ClustersFlags>("clusters", "Describe, export or plot the clustering so far", RunClusters);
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
  AddCampaignLogCommands(campaigns);
}

}  // namespace akin::cli
