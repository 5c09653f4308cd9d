#pragma once

#include <string>
#include <vector>

#include "akin/v1/campaign.pb.h"
#include "server/campaigns/campaign_model.h"
#include "server/campaigns/constraint_log.h"
#include "server/campaigns/leases.h"

namespace akin {

// All that a campaign holds in memory. LiveCampaign guards it.
struct CampaignState {
  v1::Campaign settings;
  // Its last entries may be on their way to the disk. The model has only those that are there.
  ConstraintLog log;
  CampaignModel model;
  Leases leases;
  bool exhausted = false;

  v1::Campaign::State State() const;
  // The settings with the state and progress.
  v1::Campaign Describe() const;
  // When a lease that is renewed now ends.
  std::int64_t LeaseExpiry() const;
  // Tops up the annotator's questions to `count`, and returns that many at most.
  std::vector<Question> Lease(const std::string& annotator, int count);
};

}  // namespace akin
