#include "server/campaigns/clusterings.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "server/campaigns/author.h"
#include "server/common/names.h"

namespace akin {
namespace {

// Equal exactly when the clustering is: it follows from the log, the rows and the names.
std::string ClusteringKey(std::int64_t campaign, const CampaignModel& model,
                          const std::vector<campaign_store::ClusterName>& names) {
  std::string all_names;
  for (const auto& name : names) all_names += fmt::format("{}:{}:{}", name.row, name.name.size(), name.name);
  return fmt::format("{} at entry {}, revision {}, names {:x}", kCampaigns.Name(campaign), model.last_id(),
                     model.data().table->dataset().revision(), std::hash<std::string>()(all_names));
}

// A row that stands for a cluster: one that answers hold there, or else its most typical.
absl::StatusOr<RowIndex> AnchorOf(LiveCampaign& campaign, const StoredResult& clustering, int cluster) {
  const auto& clusters = clustering.details().clusters();
  const auto found =
      std::find_if(clusters.begin(), clusters.end(), [&](const auto& one) { return one.id() == cluster; });
  if (found == clusters.end()) {
    return absl::NotFoundError(
        fmt::format("{} has no cluster {}. Its clustering lists the ids.", kCampaigns.Name(campaign.id()), cluster));
  }
  for (const RowIndex row : campaign.With([](auto& state) { return state.model.loop().Anchors(); })) {
    if (row < std::ssize(clustering.labels()) && clustering.labels()[row] == cluster) return row;
  }
  return found->typical_rows(0);
}

}  // namespace

absl::StatusOr<std::vector<campaign_store::ClusterName>> Clusterings::ReadNames(const LiveCampaign& campaign) {
  return storage_.database().Read([&](Connection& sql) { return campaign_store::ReadNames(sql, campaign.id()); });
}

absl::StatusOr<std::shared_ptr<const StoredResult>> Clusterings::Current(const Call& call, LiveCampaign& campaign) {
  ASSIGN_OR_RETURN(const auto names, ReadNames(campaign));
  Findings findings;
  Featurized data;
  std::string key;
  const std::shared_ptr<const LoopSnapshot> snapshot = campaign.With([&](const CampaignState& state) {
    key = ClusteringKey(campaign.id(), state.model, names);
    data = state.model.data();
    findings.report.set_source(state.settings.name());
    findings.report.set_method(state.settings.strategy());
    return state.model.loop().Snapshot();
  });
  ASSIGN_OR_RETURN(std::shared_ptr<const StoredResult> stored, results_.OpenByKey(key));
  if (stored != nullptr) return stored;

  Run run = call.AsRun();
  ASSIGN_OR_RETURN(findings.clustering, snapshot->Cluster(run));
  for (const auto& name : names)
    findings.cluster_names.emplace(findings.clustering.assignments.labels[name.row], name.name);
  ASSIGN_OR_RETURN(const auto draft, ResultDraft::Make(storage_.files(), data, findings, run));
  return results_.Store(*draft, {.current_of = campaign.id()}, key);
}

absl::StatusOr<v1::Result> Clusterings::Get(const Call& call, LiveCampaign& campaign) {
  const std::lock_guard lock(campaign.clustering_mutex());
  ASSIGN_OR_RETURN(const auto current, Current(call, campaign));
  return current->summary();
}

absl::StatusOr<std::vector<campaign_store::ClusterName>> Clusterings::ShownNames(const Call& call,
                                                                                 LiveCampaign& campaign) {
  const std::lock_guard lock(campaign.clustering_mutex());
  ASSIGN_OR_RETURN(auto names, ReadNames(campaign));
  if (names.size() < 2) return names;
  ASSIGN_OR_RETURN(const auto current, Current(call, campaign));
  std::vector<campaign_store::ClusterName> shown;
  for (std::set<int> named; const campaign_store::ClusterName& name : names) {
    if (named.insert(current->labels()[name.row]).second) shown.push_back(name);
  }
  return shown;
}

absl::StatusOr<v1::Result> Clusterings::Snapshot(const Call& call, LiveCampaign& campaign,
                                                 const v1::SnapshotCampaignRequest& request) {
  RETURN_IF_ERROR(CheckLength("request_id", request.request_id(), kMaxNameBytes));
  const std::string key = request.request_id().empty()
                              ? ""
                              : fmt::format("{} snapshot {}", kCampaigns.Name(campaign.id()), request.request_id());
  const std::lock_guard lock(campaign.clustering_mutex());
  ASSIGN_OR_RETURN(const auto current, Current(call, campaign));
  ASSIGN_OR_RETURN(std::string file, storage_.files().Write(current->file_bytes()));
  ResultDraft copy(storage_.files(), std::move(file), current->summary());
  ASSIGN_OR_RETURN(const auto snapshot, results_.Store(copy, {}, key));
  return snapshot->summary();
}

absl::StatusOr<v1::Result> Clusterings::Name(const Call& call, LiveCampaign& campaign,
                                             const v1::NameClusterRequest& request) {
  RETURN_IF_ERROR(CheckLength("display_name", request.display_name(), kMaxNameBytes));
  const std::lock_guard lock(campaign.clustering_mutex());
  ASSIGN_OR_RETURN(auto current, Current(call, campaign));
  ASSIGN_OR_RETURN(const RowIndex anchor, AnchorOf(campaign, *current, request.cluster()));
  ASSIGN_OR_RETURN(const auto names, ReadNames(campaign));
  RETURN_IF_ERROR(storage_.database().Write([&](Connection& sql) -> absl::Status {
    std::set<int> named;
    for (const campaign_store::ClusterName& name : names) {
      const int holder = current->labels()[name.row];
      const bool shown = named.insert(holder).second;  // After a merge, only a cluster's oldest name is.
      if (holder == request.cluster() || (!shown && name.name == request.display_name())) {
        RETURN_IF_ERROR(campaign_store::RemoveName(sql, campaign.id(), name.name));
      } else if (name.name == request.display_name()) {
        return absl::AlreadyExistsError(
            fmt::format(R"(Cluster {} is called "{}" already. Rename it, or merge the two.)", holder, name.name));
      }
    }
    if (request.display_name().empty()) return absl::OkStatus();
    return campaign_store::AddName(sql, campaign.id(), {request.display_name(), anchor});
  }));
  ASSIGN_OR_RETURN(current, Current(call, campaign));
  return current->summary();
}

absl::StatusOr<v1::Result> Clusterings::Merge(const Call& call, LiveCampaign& campaign,
                                              const v1::MergeClustersRequest& request) {
  const Author owner{request.annotator().empty() ? "owner" : request.annotator(), v1::Constraint::SOURCE_RULING,
                     request.request_id()};
  RETURN_IF_ERROR(owner.Check());
  const std::set<int> merged(request.clusters().begin(), request.clusters().end());
  if (merged.size() < 2) return absl::InvalidArgumentError("Name two or more different clusters to merge.");

  const std::lock_guard lock(campaign.clustering_mutex());
  ASSIGN_OR_RETURN(auto current, Current(call, campaign));
  if (campaign.With([&](const CampaignState& state) { return owner.IsRepeating(state.log); }))
    return current->summary();
  std::vector<RowIndex> anchors;
  for (const int cluster : merged) {
    ASSIGN_OR_RETURN(anchors.emplace_back(), AnchorOf(campaign, *current, cluster));
  }
  const auto cluster_of = [labels = current->labels()](RowIndex row) {
    return row < std::ssize(labels) ? labels[row] : -1;
  };
  RETURN_IF_ERROR(campaign.Amend([&](CampaignState& state) {
    // Left standing, the answers that kept them apart would sooner tear the anchors out of their clusters.
    for (std::int64_t id = state.log.size(); id > 0; --id) {
      const int left = cluster_of(state.log.at(id).left);
      const int right = cluster_of(state.log.at(id).right);
      if (left != right && merged.contains(left) && merged.contains(right) &&
          state.log.at(id).verdict == v1::VERDICT_DIFFERENT && state.log.Stands(id, state.log.size())) {
        owner.Replace(state, id, v1::VERDICT_RETRACTED);
      }
    }
    for (const RowIndex anchor : std::span(anchors).subspan(1)) owner.Add(state, anchor, anchors[0], v1::VERDICT_SAME);
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(current, Current(call, campaign));
  return current->summary();
}

}  // namespace akin
