#include "server/campaigns/registry.h"

#include <spdlog/spdlog.h>

#include "server/common/messages.h"
#include "server/common/names.h"
#include "server/common/ticker.h"
#include "server/results/stored_parameters.h"

namespace akin {

absl::StatusOr<v1::Campaign> CampaignOf(const campaign_store::Record& record) {
  ASSIGN_OR_RETURN(v1::Campaign campaign, ParseStored<v1::Campaign>(record.message));
  campaign.set_name(kCampaigns.Name(record.id));
  return campaign;
}

CampaignRegistry::CampaignRegistry(Storage& storage, Datasets& datasets, std::chrono::milliseconds idle_time,
                                   std::int64_t memory_limit)
    : storage_(storage), datasets_(datasets), idle_time_(idle_time), heavy_work_(memory_limit) {
  datasets.OnDeleted([this](std::int64_t dataset) {
    for (const auto& campaign : Loaded(kDatasets.Name(dataset))) Forget(campaign->id());
  });
  datasets.OnAppended([this](std::int64_t dataset) {
    for (const auto& campaign : Loaded(kDatasets.Name(dataset))) {
      revisions_.Add([this, id = campaign->id()] { LoadLatest(id).IgnoreError(); });  // The next call tries again.
    }
  });
  tender_ = StartTicker(std::chrono::seconds(1), [this] { Tend(); });
}

void CampaignRegistry::Stop() {
  if (stopped_.exchange(true)) return;
  tender_ = {};
  Tend();
  revisions_.Stop();
  ahead_.Stop();
}

absl::StatusOr<campaign_store::Record> CampaignRegistry::FindRecord(std::int64_t id) {
  ASSIGN_OR_RETURN(auto record,
                   storage_.database().Read([&](Connection& sql) { return campaign_store::Find(sql, id); }));
  if (!record) return kCampaigns.NotFound(id);
  return *std::move(record);
}

std::shared_ptr<LiveCampaign> CampaignRegistry::Find(std::int64_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = slots_.find(id);
  if (found == slots_.end()) return nullptr;
  found->second->last_used = std::chrono::steady_clock::now();
  return found->second->campaign;
}

absl::StatusOr<std::shared_ptr<LiveCampaign>> CampaignRegistry::Load(std::int64_t id) {
  if (std::shared_ptr<LiveCampaign> campaign = Find(id)) return campaign;
  RETURN_IF_ERROR(FindRecord(id).status());
  return LoadOnce(id, [&] { return heavy_work_.Do(until_stopped_, [&](Run& run) { return ReadState(id, run); }); });
}

absl::StatusOr<std::shared_ptr<LiveCampaign>> CampaignRegistry::LoadLatest(std::int64_t id) {
  ASSIGN_OR_RETURN(std::shared_ptr<LiveCampaign> campaign, Load(id));
  RETURN_IF_ERROR(campaign->TakeInNewRows(datasets_, heavy_work_, until_stopped_));
  return campaign;
}

void CampaignRegistry::Adopt(std::int64_t id, CampaignState state) {
  LoadOnce(id, [&]() -> absl::StatusOr<CampaignState> { return std::move(state); }).IgnoreError();
}

absl::StatusOr<std::shared_ptr<LiveCampaign>> CampaignRegistry::LoadOnce(
    std::int64_t id, absl::FunctionRef<absl::StatusOr<CampaignState>()> read) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Slot> slot = slots_.try_emplace(id, std::make_shared<Slot>()).first->second;
  lock.unlock();

  const std::lock_guard loading(slot->loading);
  if (std::shared_ptr<LiveCampaign> campaign = Find(id)) return campaign;
  absl::StatusOr<CampaignState> state = read();
  if (stopped_) return absl::UnavailableError("The server is stopping.");
  RETURN_IF_ERROR(FindRecord(id).status());  // It may have been deleted meanwhile.
  RETURN_IF_ERROR(state.status());
  auto campaign = std::make_shared<LiveCampaign>(id, *std::move(state), storage_.database(), ahead_);
  lock.lock();
  slot->last_used = std::chrono::steady_clock::now();
  return slot->campaign = campaign;
}

absl::StatusOr<CampaignState> CampaignRegistry::ReadState(std::int64_t id, Run& run) {
  ASSIGN_OR_RETURN(const campaign_store::Record record, FindRecord(id));
  ASSIGN_OR_RETURN(v1::Campaign settings, CampaignOf(record));
  ASSIGN_OR_RETURN(const auto file, storage_.files().Map(record.features_file));
  ASSIGN_OR_RETURN(const auto saved, ParseStored<stored::Parameters>(file->bytes()));
  ASSIGN_OR_RETURN(const auto features, LoadStoredFeatures(saved));
  ASSIGN_OR_RETURN(const auto table, datasets_.Open(settings.dataset()));
  ASSIGN_OR_RETURN(Featurized data, Refeaturize(table, settings.features(), features, run));
  ASSIGN_OR_RETURN(CampaignModel model, CampaignModel::Create(settings, std::move(data), run));
  ASSIGN_OR_RETURN(std::vector<LogEntry> entries,
                   storage_.database().Read([&](Connection& sql) { return campaign_store::ReadEntries(sql, id); }));
  ConstraintLog log(std::move(entries));
  RETURN_IF_ERROR(model.Follow(log, log.size()));
  const bool exhausted = settings.state() == v1::Campaign::STATE_EXHAUSTED && record.summary_is_current &&
                         settings.dataset_revision() == table->dataset().revision();
  return CampaignState{std::move(settings), std::move(log), std::move(model), {}, exhausted};
}

void CampaignRegistry::Forget(std::int64_t id) {
  const std::lock_guard lock(mutex_);
  slots_.erase(id);
}

std::vector<std::shared_ptr<LiveCampaign>> CampaignRegistry::Loaded(std::string_view dataset) {
  std::vector<std::shared_ptr<LiveCampaign>> campaigns;
  std::unique_lock lock(mutex_);
  for (const auto& [id, slot] : slots_) {
    if (slot->campaign != nullptr) campaigns.push_back(slot->campaign);
  }
  lock.unlock();
  std::erase_if(campaigns, [&](const auto& campaign) {
    return !dataset.empty() && campaign->With([&](const auto& state) { return state.settings.dataset() != dataset; });
  });
  return campaigns;
}

void CampaignRegistry::Tend() {
  for (const std::shared_ptr<LiveCampaign>& campaign : Loaded()) {
    if (const absl::Status status = campaign->SaveSummary(); !status.ok()) {
      spdlog::warn("Cannot store the summary of {}: {}", kCampaigns.Name(campaign->id()), status.ToString());
    }
  }
  // Only what nobody else holds may go, or a second object could come to stand for the same campaign.
  const std::lock_guard lock(mutex_);
  std::erase_if(slots_, [&](const auto& entry) {
    const std::shared_ptr<Slot>& slot = entry.second;
    return slot.use_count() == 1 && slot->campaign.use_count() <= 1 &&
           std::chrono::steady_clock::now() - slot->last_used > idle_time_;
  });
}

}  // namespace akin
