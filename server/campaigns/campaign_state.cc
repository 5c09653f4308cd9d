#include "server/campaigns/campaign_state.h"

#include <algorithm>

#include "server/common/timestamps.h"

namespace akin {

v1::Campaign::State CampaignState::State() const {
  if (settings.budget() > 0 && log.answer_count() >= settings.budget()) return v1::Campaign::STATE_BUDGET_SPENT;
  return exhausted ? v1::Campaign::STATE_EXHAUSTED : v1::Campaign::STATE_ACTIVE;
}

v1::Campaign CampaignState::Describe() const {
  v1::Campaign campaign = settings;
  campaign.set_state(State());
  campaign.set_dataset_revision(model.data().table->dataset().revision());
  const LoopProgress loop = model.loop().Progress();
  v1::CampaignProgress& progress = *campaign.mutable_progress();
  progress.set_answer_count(log.answer_count());
  progress.set_constraint_count(std::ranges::count_if(
      model.answer_ids(), [&](std::int64_t id) { return log.at(id).verdict != v1::VERDICT_SKIP; }));
  progress.set_neighborhood_count(loop.neighborhoods);
  progress.set_placed_row_count(loop.placed_rows);
  progress.set_open_conflict_count(
      static_cast<int>(std::ranges::count(model.loop().Conflicts(), false, &Conflict::settled)));
  progress.set_movement(loop.movement);
  progress.set_estimated_accuracy(loop.accuracy);
  return campaign;
}

std::int64_t CampaignState::LeaseExpiry() const {
  return NowInMicros() + google::protobuf::util::TimeUtil::DurationToMicroseconds(settings.lease_duration());
}

std::vector<Question> CampaignState::Lease(const std::string& annotator, int count) {
  leases.Expire(NowInMicros());
  std::vector<Question>& held = leases.Renew(annotator, LeaseExpiry());
  if (State() == v1::Campaign::STATE_BUDGET_SPENT) held.clear();
  std::erase_if(held, [&](const Question& question) {
    return !question.check && model.loop().Implied(question.left, question.right).has_value();
  });

  const std::vector<Question> outstanding = leases.Outstanding();
  std::int64_t wanted = count - std::ssize(held);
  if (settings.budget() > 0)
    wanted = std::min(wanted, settings.budget() - log.answer_count() - std::ssize(outstanding));
  if (wanted > 0) {
    // An answer that is still being stored is as good as outstanding.
    std::vector<Question> busy = outstanding;
    for (const LogEntry& entry : log.After(model.last_id())) busy.push_back({entry.left, entry.right});
    const std::vector<Question> proposed =
        model.loop().Propose(static_cast<int>(wanted), log.NumberOf(annotator), busy);
    exhausted = proposed.empty() && busy.empty();
    held.insert(held.end(), proposed.begin(), proposed.end());
  }
  return {held.begin(), held.begin() + std::min<std::int64_t>(count, std::ssize(held))};
}

}  // namespace akin
