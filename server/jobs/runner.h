#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "akin/v1/job.pb.h"
#include "server/datasets/datasets.h"
#include "server/jobs/method.h"
#include "server/results/draft.h"
#include "storage/files.h"

namespace akin {

struct JobOutcome {
  std::unique_ptr<ResultDraft> draft;
  double compute_seconds = 0;
};

// Does the work of one job, and knows nothing of queues or of jobs' states. Safe to use from many threads.
class JobRunner {
 public:
  JobRunner(const FileStore& files, Datasets& datasets, CampaignAnswers campaign_answers)
      : files_(files), datasets_(datasets), campaign_answers_(std::move(campaign_answers)) {}

  // Refuses what is quickly seen to be wrong. Returns the job with its defaults filled in and no output field set.
  absl::StatusOr<v1::Job> Check(const v1::Job& requested) const;
  absl::StatusOr<JobOutcome> Execute(const v1::Job& job, Run& run) const;

 private:
  absl::StatusOr<JobOutcome> Compute(const v1::Job& job, Run& run) const;

  const FileStore& files_;
  Datasets& datasets_;
  const CampaignAnswers campaign_answers_;
};

}  // namespace akin
