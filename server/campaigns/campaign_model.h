#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "akin/v1/campaign.pb.h"
#include "server/campaigns/constraint_log.h"
#include "server/engine/questions/question_loop.h"
#include "server/results/featurized.h"

namespace akin {

// The question loop on one revision of the data, kept in step with a log. For one thread at a time.
class CampaignModel {
 public:
  static absl::StatusOr<CampaignModel> Create(const v1::Campaign& campaign, Featurized data, Run& run);

  const Featurized& data() const { return data_; }
  QuestionLoop& loop() const { return *loop_; }
  // The id of the last entry taken in.
  std::int64_t last_id() const { return last_id_; }
  // The ids of the entries that stand, by the loop's AnswerIndex.
  const std::vector<std::int64_t>& answer_ids() const { return answer_ids_; }
  std::set<std::int64_t> OverruledIds() const;

  // Takes in the log up to `last_id`.
  absl::Status Follow(const ConstraintLog& log, std::int64_t last_id);

 private:
  CampaignModel(Featurized data, std::unique_ptr<QuestionLoop> loop) : data_(std::move(data)), loop_(std::move(loop)) {}

  Featurized data_;
  std::unique_ptr<QuestionLoop> loop_;
  std::int64_t last_id_ = 0;
  std::vector<std::int64_t> answer_ids_;
};

}  // namespace akin
