#include "server/campaigns/campaign_model.h"

#include <algorithm>

#include "proto/status/macros.h"

namespace akin {
namespace {

// Each import is judged by itself, so that later answers do not change what it meant.
void MarkScatteredImports(const ConstraintLog& log, std::span<const std::int64_t> ids, const QuestionLoop& loop,
                          std::span<Answer> answers) {
  const auto origin = [&](size_t index) {
    const LogEntry& entry = log.at(ids[index]);
    return std::tie(entry.source, entry.annotator, entry.request_id);
  };
  for (size_t first = 0, end = 0; first < ids.size(); first = end) {
    while (end < ids.size() && origin(end) == origin(first)) ++end;
    const std::span<Answer> batch = answers.subspan(first, end - first);
    if (log.at(ids[first]).source == v1::Constraint::SOURCE_ANSWER || !loop.AreScattered(batch)) continue;
    for (Answer& answer : batch) answer.loose = true;
  }
}

}  // namespace

absl::StatusOr<CampaignModel> CampaignModel::Create(const v1::Campaign& campaign, Featurized data, Run& run) {
  const QuestionLoopOptions options{
      .clusters = campaign.clusters(),
      .strategy = campaign.strategy(),
      .batching = campaign.batching() == v1::Campaign::BATCHING_TOP ? Batching::kTop : Batching::kMatching,
      .seed = campaign.seed(),
      .cosine = data.features->cosine(),
      .initial_rows = campaign.initial_row_count()};
  ASSIGN_OR_RETURN(std::unique_ptr<QuestionLoop> loop, QuestionLoop::Create(data.points, options, run));
  return CampaignModel(std::move(data), std::move(loop));
}

std::set<std::int64_t> CampaignModel::OverruledIds() const {
  std::set<std::int64_t> ids;
  for (const Conflict& conflict : loop_->Conflicts()) ids.insert(answer_ids_[conflict.overruled]);
  return ids;
}

absl::Status CampaignModel::Follow(const ConstraintLog& log, std::int64_t last_id) {
  // Past this many, restoring all answers at once is quicker than recording each.
  constexpr std::int64_t kMostToRecord = 500;
  const std::span<const LogEntry> fresh = log.After(last_id_).first(last_id - last_id_);
  const bool only_answers = std::ranges::all_of(fresh, [](const LogEntry& entry) {
    return entry.replaces == 0 && entry.source == v1::Constraint::SOURCE_ANSWER;
  });
  if (only_answers && std::ssize(fresh) <= kMostToRecord) {
    for (const LogEntry& entry : fresh) {
      RETURN_IF_ERROR(loop_->Record(log.AnswerOf(entry.id)));
      answer_ids_.push_back(last_id_ = entry.id);
    }
    return absl::OkStatus();
  }
  std::vector<std::int64_t> ids;
  std::vector<Answer> answers;
  for (std::int64_t id = 1; id <= last_id; ++id) {
    if (!log.Stands(id, last_id)) continue;
    ids.push_back(id);
    answers.push_back(log.AnswerOf(id));
  }
  MarkScatteredImports(log, ids, *loop_, answers);
  Run unstoppable;  // The entries are stored, so the loop has to take them in, whoever still waits.
  RETURN_IF_ERROR(loop_->Restore(answers, unstoppable));
  answer_ids_ = std::move(ids);
  last_id_ = last_id;
  return absl::OkStatus();
}

}  // namespace akin
