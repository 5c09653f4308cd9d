#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <string_view>
#include <vector>

#include "akin/v1/campaign.pb.h"
#include "server/campaigns/clusterings.h"
#include "server/campaigns/registry.h"
#include "server/common/call.h"
#include "server/common/messages.h"
#include "server/results/results.h"

namespace akin {

// The logic of CampaignService. Safe to use from many threads.
class Campaigns {
 public:
  // A campaign that nobody has used for `idle_time` leaves memory, and comes back on demand.
  Campaigns(Storage& storage, Datasets& datasets, Results& results, std::chrono::milliseconds idle_time,
            std::int64_t memory_limit);

  void Stop() { registry_.Stop(); }

  absl::StatusOr<v1::Campaign> Create(const Call& call, const v1::CreateCampaignRequest& request);
  absl::StatusOr<v1::Campaign> Get(const v1::GetCampaignRequest& request);
  absl::StatusOr<v1::ListCampaignsResponse> List(const v1::ListCampaignsRequest& request);
  absl::StatusOr<v1::Campaign> Update(const v1::UpdateCampaignRequest& request);
  absl::Status Delete(const v1::DeleteCampaignRequest& request);
  absl::StatusOr<v1::ListStrategiesResponse> ListStrategies(const v1::ListStrategiesRequest& request);

  absl::StatusOr<v1::QuestionBatch> NextQuestions(const v1::NextQuestionsRequest& request);
  absl::Status ReleaseQuestions(const v1::ReleaseQuestionsRequest& request);
  absl::StatusOr<v1::SubmitAnswersResponse> SubmitAnswers(const v1::SubmitAnswersRequest& request);
  absl::StatusOr<v1::Constraint> UndoAnswer(const v1::UndoAnswerRequest& request);
  absl::StatusOr<v1::Constraint> ChangeConstraint(const v1::ChangeConstraintRequest& request);
  absl::StatusOr<v1::ImportConstraintsResponse> ImportConstraints(const v1::ImportConstraintsRequest& request);

  absl::StatusOr<v1::ListConstraintsResponse> ListConstraints(const v1::ListConstraintsRequest& request);
  absl::Status ExportConstraints(const Call& call, const v1::ExportConstraintsRequest& request,
                                 Sender<v1::ExportChunk> send);
  absl::StatusOr<v1::ListConflictsResponse> ListConflicts(const v1::ListConflictsRequest& request);
  absl::StatusOr<v1::ListNeighborhoodsResponse> ListNeighborhoods(const v1::ListNeighborhoodsRequest& request);
  absl::StatusOr<v1::ListAnnotatorsResponse> ListAnnotators(const v1::ListAnnotatorsRequest& request);

  absl::StatusOr<v1::Result> GetClustering(const Call& call, const v1::GetClusteringRequest& request);
  absl::StatusOr<v1::Result> Snapshot(const Call& call, const v1::SnapshotCampaignRequest& request);
  absl::StatusOr<v1::Result> NameCluster(const Call& call, const v1::NameClusterRequest& request);
  absl::StatusOr<v1::Result> MergeClusters(const Call& call, const v1::MergeClustersRequest& request);

  // For constrained jobs. INVALID_ARGUMENT if the campaign is not on `dataset`.
  absl::StatusOr<std::vector<Answer>> AnswersThatHold(std::string_view name, std::string_view dataset);

  // For access control. DatasetOf does not bring the campaign into memory.
  absl::StatusOr<std::string> DatasetOf(std::string_view name);
  absl::StatusOr<v1::Constraint> GetConstraint(std::string_view name, std::int64_t id);

  size_t CountInMemory() { return registry_.Loaded().size(); }

 private:
  // Open leaves newly appended rows to the background, so that no annotator waits for them; OpenLatest takes them in.
  absl::StatusOr<std::shared_ptr<LiveCampaign>> Open(std::string_view name);
  absl::StatusOr<std::shared_ptr<LiveCampaign>> OpenLatest(std::string_view name);
  // The campaign, unless it is out of memory and its stored summary is current.
  absl::StatusOr<std::shared_ptr<LiveCampaign>> OpenUnlessSummarized(std::int64_t id);
  absl::StatusOr<v1::Campaign> Get(std::int64_t id);
  absl::StatusOr<std::int64_t> Prepare(const Call& call, const v1::CreateCampaignRequest& request);

  Storage& storage_;
  Datasets& datasets_;
  Results& results_;
  Clusterings clusterings_;
  CampaignRegistry registry_;
};

}  // namespace akin
