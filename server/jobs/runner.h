#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "akin/v1/job.pb.h"
#include "server/datasets/tables.h"
#include "server/jobs/method.h"
#include "server/results/draft.h"
#include "storage/files.h"

namespace akin {

struct JobOutcome {
  std::unique_ptr<ResultDraft> draft;
  double compute_seconds = 0;
};

// Each row's weight. Empty unless the table has a weight column.
std::vector<double> ReadWeights(const StoredTable& table);

// Does the work of one job, and knows nothing of queues or of jobs' states. Safe to use from many threads.
class JobRunner {
 public:
  JobRunner(const FileStore& files, Tables& datasets, CampaignAnswers campaign_answers,
            ResultOpener open_result = OpenNoResult)
      : files_(files),
        datasets_(datasets),
        campaign_answers_(std::move(campaign_answers)),
        open_result_(std::move(open_result)) {}

  // Refuses what is quickly seen to be wrong. Returns the job with its defaults filled in and no output field set.
  absl::StatusOr<v1::Job> Check(const v1::Job& requested) const;
  absl::StatusOr<JobOutcome> Execute(const v1::Job& job, Run& run, const Checkpoints& checkpoints = {}) const;
  // The same with a stand-in for the job's row of the method table.
  absl::StatusOr<JobOutcome> Execute(const v1::Job& job, const Method& method, Run& run,
                                     const Checkpoints& checkpoints = {}) const;

 private:
  absl::StatusOr<JobOutcome> Compute(const v1::Job& job, const Method& method, Run& run,
                                     const Checkpoints& checkpoints) const;
  // The result that the job updates, or null if it starts afresh.
  absl::StatusOr<std::shared_ptr<const StoredResult>> OpenEarlier(const v1::Job& job, const StoredTable& table) const;
  absl::StatusOr<Featurized> MakeFeatures(const v1::Job& job, const v1::FeatureOptions& options,
                                          const std::shared_ptr<const StoredTable>& table, const StoredResult* earlier,
                                          Run& run) const;

  const FileStore& files_;
  Tables& datasets_;
  const CampaignAnswers campaign_answers_;
  const ResultOpener open_result_;
};

}  // namespace akin
