#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "akin/v1/campaign.pb.h"
#include "server/campaigns/live_campaign.h"
#include "server/common/call.h"
#include "server/results/results.h"
#include "storage/storage.h"

namespace akin {

// A campaign's clustering as a stored result, and what its owner does to the clusters. Rows are labelled outside the
// campaign's lock, so annotators do not wait. The API's comments say what each call means.
class Clusterings {
 public:
  Clusterings(Storage& storage, Results& results) : storage_(storage), results_(results) {}

  absl::StatusOr<v1::Result> Get(const Call& call, LiveCampaign& campaign);
  absl::StatusOr<v1::Result> Snapshot(const Call& call, LiveCampaign& campaign,
                                      const v1::SnapshotCampaignRequest& request);
  absl::StatusOr<v1::Result> Name(const Call& call, LiveCampaign& campaign, const v1::NameClusterRequest& request);
  absl::StatusOr<v1::Result> Merge(const Call& call, LiveCampaign& campaign, const v1::MergeClustersRequest& request);
  // The name that each named cluster has now, oldest first.
  absl::StatusOr<std::vector<campaign_store::ClusterName>> ShownNames(const Call& call, LiveCampaign& campaign);

 private:
  // Needs the campaign's clustering_mutex().
  absl::StatusOr<std::shared_ptr<const StoredResult>> Current(const Call& call, LiveCampaign& campaign);
  absl::StatusOr<std::vector<campaign_store::ClusterName>> ReadNames(const LiveCampaign& campaign);

  Storage& storage_;
  Results& results_;
};

}  // namespace akin
