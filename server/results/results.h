#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "akin/v1/result.pb.h"
#include "server/common/call.h"
#include "server/common/heavy_work.h"
#include "server/common/messages.h"
#include "server/common/recently_used.h"
#include "server/datasets/datasets.h"
#include "server/results/draft.h"
#include "server/results/stored_result.h"
#include "storage/storage.h"

namespace akin {

// The logic of ResultService. Safe to use from many threads.
class Results {
 public:
  Results(Storage& storage, Datasets& datasets, std::int64_t memory_limit);

  // Cheap for a result that was opened lately.
  absl::StatusOr<std::shared_ptr<const StoredResult>> Open(std::string_view name);
  // The result that was stored under `key`, or null.
  absl::StatusOr<std::shared_ptr<const StoredResult>> OpenByKey(std::string_view key);
  // Commits a draft, unless a result has this `key` already.
  absl::StatusOr<std::shared_ptr<const StoredResult>> Store(ResultDraft& draft, result_store::Parents parents,
                                                            std::string_view key);
  ResultOpener opener() { return std::bind_front(&Results::Open, this); }
  // Featurize, with the datasets and results that are stored here.
  absl::StatusOr<Featurized> Featurize(std::shared_ptr<const StoredTable> table, const v1::FeatureOptions& options,
                                       std::uint64_t seed, Run& run);
  // For layouts, hubness reports and derived results.
  HeavyWork& heavy_work() { return heavy_work_; }
  // Frees the memory and files of deleted results. Call it after a deletion has committed.
  absl::Status FreeDeleted();

  absl::StatusOr<v1::Result> Get(const v1::GetResultRequest& request);
  absl::StatusOr<v1::ListResultsResponse> List(const v1::ListResultsRequest& request);
  absl::Status Delete(const v1::DeleteResultRequest& request);
  absl::StatusOr<v1::Result> Derive(const Call& call, const v1::DeriveResultRequest& request);
  absl::StatusOr<v1::ListClustersResponse> ListClusters(const v1::ListClustersRequest& request);
  absl::StatusOr<v1::ListFeatureWeightsResponse> ListFeatureWeights(const v1::ListFeatureWeightsRequest& request);
  absl::StatusOr<v1::HubnessReport> ReportHubness(const Call& call, const v1::MeasureHubnessRequest& request);
  absl::StatusOr<v1::ListAssignmentsResponse> ListAssignments(const v1::ListAssignmentsRequest& request);
  absl::Status StreamAssignments(const v1::StreamAssignmentsRequest& request, Sender<v1::Assignments> send);
  absl::Status Export(const v1::ExportResultRequest& request, Sender<v1::ExportChunk> send);
  absl::StatusOr<v1::Assignments> Predict(const Call& call, const v1::PredictRequest& request);
  absl::Status PredictFile(const Call& call, Receiver<v1::PredictFileRequest> receive, Sender<v1::Assignments> send);

 private:
  absl::StatusOr<result_store::Record> Find(std::int64_t id);

  Storage& storage_;
  Datasets& datasets_;
  HeavyWork heavy_work_;
  HeavyWork file_predictions_;  // Apart, so that they do not wait for a report.
  RecentlyUsed<std::int64_t, StoredResult> recent_{32};
};

}  // namespace akin
