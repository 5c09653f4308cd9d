#pragma once

#include <absl/status/statusor.h>

#include "akin/v1/campaign.pb.h"

namespace akin {

// Returns the campaign with its defaults filled in and no output field set, or says what is wrong with it.
absl::StatusOr<v1::Campaign> CheckSettings(const v1::Campaign& requested);

// Copies the fields that the request's mask names, and checks the outcome.
absl::Status ApplyUpdate(const v1::UpdateCampaignRequest& request, v1::Campaign& settings);

}  // namespace akin
