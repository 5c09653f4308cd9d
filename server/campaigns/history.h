#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "akin/v1/campaign.pb.h"
#include "server/campaigns/live_campaign.h"
#include "server/common/messages.h"

// Reading what has been answered. The API's comments say what each call means.
namespace akin::campaigns {

absl::StatusOr<v1::ListConstraintsResponse> ListConstraints(LiveCampaign& campaign,
                                                            const v1::ListConstraintsRequest& request);
absl::Status ExportConstraints(LiveCampaign& campaign, std::span<const campaign_store::ClusterName> names,
                               const v1::ExportConstraintsRequest& request, Sender<v1::ExportChunk> send);
absl::StatusOr<v1::ListConflictsResponse> ListConflicts(LiveCampaign& campaign,
                                                        const v1::ListConflictsRequest& request);
absl::StatusOr<v1::ListAnnotatorsResponse> ListAnnotators(LiveCampaign& campaign,
                                                          const v1::ListAnnotatorsRequest& request);

// The same and different verdicts that stand and are not overruled.
std::vector<Answer> AnswersThatHold(LiveCampaign& campaign);

}  // namespace akin::campaigns
