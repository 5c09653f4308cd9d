#pragma once

#include <absl/status/statusor.h>

#include "akin/v1/campaign.pb.h"
#include "server/campaigns/live_campaign.h"

// What annotators do. The API's comments say what each call means.
namespace akin::campaigns {

absl::StatusOr<v1::QuestionBatch> NextQuestions(LiveCampaign& campaign, const v1::NextQuestionsRequest& request);
absl::StatusOr<v1::SubmitAnswersResponse> SubmitAnswers(LiveCampaign& campaign,
                                                        const v1::SubmitAnswersRequest& request);
absl::StatusOr<v1::Constraint> UndoAnswer(LiveCampaign& campaign, const v1::UndoAnswerRequest& request);
absl::StatusOr<v1::Constraint> ChangeConstraint(LiveCampaign& campaign, const v1::ChangeConstraintRequest& request);

}  // namespace akin::campaigns
