#include "server/campaigns/live_campaign.h"

#include <utility>

#include "server/campaigns/progress_curve.h"
#include "server/common/names.h"

namespace akin {

LiveCampaign::LiveCampaign(std::int64_t id, CampaignState state, Database& database, TaskQueue& ahead)
    : id_(id), database_(database), ahead_(ahead), state_(std::move(state)), stored_id_(state_.log.size()) {
  if (std::function<void()> work = state_.model.loop().TakeBackgroundWork()) ahead_.Add(std::move(work));
}

absl::Status LiveCampaign::Amend(absl::FunctionRef<absl::Status(CampaignState&)> append) {
  std::unique_lock lock(mutex_);
  RETURN_IF_ERROR(append(state_));
  // Even a call that added nothing may rest on an entry that is not yet stored.
  const std::int64_t needed_id = state_.log.size();
  const std::shared_ptr<const WriteFailure> failure = next_failure_;
  lock.unlock();
  return StorePending(needed_id, *failure);
}

absl::Status LiveCampaign::StorePending(std::int64_t needed_id, const WriteFailure& failure) {
  const std::lock_guard writing(write_mutex_);
  if (!failure.status.ok()) return needed_id <= failure.stored_id ? absl::OkStatus() : failure.status;
  if (needed_id <= stored_id_) return absl::OkStatus();

  const std::vector<LogEntry> pending = With([&](const CampaignState& state) {
    const std::span<const LogEntry> entries = state.log.After(stored_id_);
    return std::vector(entries.begin(), entries.end());
  });
  absl::Status status =
      database_.Write([&](Connection& sql) { return campaign_store::AppendEntries(sql, id_, pending); });

  const std::lock_guard lock(mutex_);
  if (!status.ok()) {
    if (absl::IsFailedPrecondition(status)) status = kCampaigns.NotFound(id_);
    state_.log.Truncate(stored_id_);
    *std::exchange(next_failure_, std::make_shared<WriteFailure>()) = {status, stored_id_};
    return status;
  }
  stored_id_ = pending.back().id;
  return FollowLog();
}

absl::Status LiveCampaign::FollowLog() {
  state_.exhausted = false;
  RETURN_IF_ERROR(state_.model.Follow(state_.log, stored_id_));
  if (std::function<void()> work = state_.model.loop().TakeBackgroundWork()) ahead_.Add(std::move(work));
  return absl::OkStatus();
}

absl::Status LiveCampaign::TakeInNewRows(Datasets& datasets, HeavyWork& heavy_work, const Run& outer) {
  const std::lock_guard revising(revision_mutex_);
  const Featurized old = With([](const CampaignState& state) { return state.model.data(); });
  ASSIGN_OR_RETURN(const auto table, datasets.Open(old.table->dataset().name()));
  if (table->dataset().revision() == old.table->dataset().revision()) return absl::OkStatus();

  const v1::Campaign settings = With([](const CampaignState& state) { return state.settings; });
  const auto build = [&](Run& run) -> absl::StatusOr<CampaignModel> {
    ASSIGN_OR_RETURN(Featurized data, Refeaturize(table, old.options, old.features, run));
    return CampaignModel::Create(settings, std::move(data), run);
  };
  ASSIGN_OR_RETURN(CampaignModel model, heavy_work.Do(outer, build));
  const auto [log, last_id] = With([&](const CampaignState& state) { return std::pair(state.log, stored_id_); });
  RETURN_IF_ERROR(model.Follow(log, last_id));

  const std::lock_guard lock(mutex_);
  std::swap(state_.model, model);
  return FollowLog();
}

absl::Status LiveCampaign::SaveSummary() {
  const std::lock_guard summarizing(summary_mutex_);
  return StoreSummary(false);
}

absl::Status LiveCampaign::ChangeSettings(absl::FunctionRef<absl::Status(v1::Campaign&)> change) {
  const std::lock_guard summarizing(summary_mutex_);
  v1::Campaign settings = With([](const CampaignState& state) { return state.settings; });
  RETURN_IF_ERROR(change(settings));
  const auto swap_settings = [&](CampaignState& state) { state.settings.Swap(&settings); };
  With(swap_settings);
  absl::Status status = StoreSummary(true);
  if (!status.ok()) With(swap_settings);
  return status;
}

absl::Status LiveCampaign::StoreSummary(bool even_if_unchanged) {
  std::unique_lock lock(mutex_);
  const std::int64_t last_id = state_.model.last_id();
  const std::tuple current(last_id, state_.model.data().table->rows(), state_.exhausted);
  if (current == summarized_ && !even_if_unchanged) return absl::OkStatus();
  v1::Campaign campaign = state_.Describe();
  ExtendCurve(campaign);
  *state_.settings.mutable_curve() = campaign.curve();
  const std::vector<Neighborhood> neighborhoods = state_.model.loop().Neighborhoods();
  lock.unlock();

  std::vector<campaign_store::Member> members;
  for (const Neighborhood& neighborhood : neighborhoods) {
    for (const RowIndex row : neighborhood.rows) members.push_back({neighborhood.cluster, row});
  }
  // All answers wait while this one writes, so the comparison is made before.
  ASSIGN_OR_RETURN(const campaign_store::MemberChanges changes, database_.Read([&](Connection& sql) {
    return campaign_store::CompareMembers(sql, id_, std::move(members));
  }));
  RETURN_IF_ERROR(database_.Write([&](Connection& sql) {
    return campaign_store::SaveSummary(sql, id_, campaign.SerializeAsString(), last_id, changes);
  }));
  summarized_ = current;
  return absl::OkStatus();
}

}  // namespace akin
