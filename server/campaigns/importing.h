#pragma once

#include <absl/status/statusor.h>

#include "akin/v1/constraint.pb.h"
#include "server/campaigns/live_campaign.h"
#include "storage/database.h"

namespace akin::campaigns {

// Labelled rows become pairs: each is the same as the first row that had its label, and those first rows all differ.
absl::StatusOr<v1::ImportConstraintsResponse> ImportConstraints(LiveCampaign& campaign, Database& database,
                                                                const v1::ImportConstraintsRequest& request);

}  // namespace akin::campaigns
