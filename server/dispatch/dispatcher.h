#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <chrono>
#include <string>

#include "akin/v1/worker.pb.h"
#include "server/common/call.h"
#include "server/common/messages.h"
#include "server/dispatch/lease_table.h"
#include "server/jobs/jobs.h"

namespace akin {

// The logic of WorkerService. Safe to use from many threads.
class Dispatcher {
 public:
  // A worker that is silent for `lease_time` loses its job.
  Dispatcher(Storage& storage, Datasets& datasets, Results& results, Jobs& jobs, CampaignAnswers campaign_answers,
             std::chrono::milliseconds lease_time);

  // Call it in place of Jobs::Resume.
  absl::Status Resume() { return leases_.Resume(); }

  absl::StatusOr<v1::LeaseJobResponse> LeaseJob(const Call& call, const v1::LeaseJobRequest& request);
  absl::Status RenewLease(const v1::RenewLeaseRequest& request);
  absl::Status ReleaseLease(const v1::ReleaseLeaseRequest& request);
  absl::Status ReadInput(const v1::ReadInputRequest& request, Sender<v1::InputPart> send);
  absl::Status SaveCheckpoint(Receiver<v1::SaveCheckpointRequest> receive);
  absl::Status FinishJob(Receiver<v1::FinishJobRequest> receive);

 private:
  // How the worker would run the job, but for the lease's name. Nothing if it lacks the memory.
  std::optional<v1::Lease> Plan(const v1::Job& job, const v1::LeaseJobRequest& worker);
  absl::Status SendRows(const v1::Job& job, const v1::ReadInputRequest& request, Sender<v1::InputPart> send);
  // Returns INVALID_ARGUMENT for an unsound result, and UNAVAILABLE if the stream is cut.
  absl::StatusOr<JobOutcome> ReceiveResult(const LeaseTable::Lease& lease, v1::FinishJobRequest first,
                                           Receiver<v1::FinishJobRequest> receive);

  Storage& storage_;
  Datasets& datasets_;
  Results& results_;
  Jobs& jobs_;
  const CampaignAnswers campaign_answers_;
  std::atomic<int> waiting_calls_ = 0;
  LeaseTable leases_;
};

}  // namespace akin
