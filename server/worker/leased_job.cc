#include "server/worker/leased_job.h"

#include <spdlog/spdlog.h>

#include <optional>
#include <utility>

#include "server/dispatch/parts.h"
#include "server/jobs/runner.h"
#include "server/worker/lease_keeper.h"
#include "server/worker/leased_inputs.h"
#include "server/worker/spread_job.h"

namespace akin {
namespace {

absl::StatusOr<JobOutcome> ComputeLeased(const v1::Lease& lease, const Workplace& workplace, World* world,
                                         LeasedInputs& inputs, Run& run) {
  RETURN_IF_ERROR(run.Checkpoint("fetching rows", 0, 1));
  v1::Job job = lease.job();
  job.set_threads(workplace.ThreadsFor(job.threads()));
  ASSIGN_OR_RETURN(const Method* method, FindMethod(job.method()));
  const JobRunner runner(workplace.scratch, inputs, inputs.campaign_answers(), inputs.result_opener());
  if (lease.shard_bounds().empty()) return runner.Execute(job, *method, run, inputs.checkpoints());
  SpreadJob spread(*world, lease, inputs);
  ASSIGN_OR_RETURN(const Method on_all_ranks, spread.Open(*method));
  ASSIGN_OR_RETURN(JobOutcome outcome, runner.Execute(job, on_all_ranks, run));
  outcome.compute_seconds -= spread.measuring_seconds();
  return outcome;
}

absl::Status SendOutcome(const v1::Lease& lease, const Workplace& workplace,
                         const absl::StatusOr<JobOutcome>& outcome) {
  v1::FinishJobRequest::Outcome message;
  message.set_lease(lease.name());
  if (!outcome.ok()) {
    message.mutable_error()->set_code(outcome.status().raw_code());
    message.mutable_error()->set_message(std::string(outcome.status().message()));
    return workplace.server.Finish(message, "");
  }
  const ResultDraft& draft = *outcome->draft;
  ASSIGN_OR_RETURN(const auto file, workplace.scratch.Map(draft.file(), /*verify=*/false));
  *message.mutable_result() = draft.summary();
  message.set_compute_seconds(outcome->compute_seconds);
  message.set_file_bytes(std::ssize(file->bytes()));
  message.set_file_checksum(std::string(ChecksumInName(draft.file())));
  return workplace.server.Finish(message, file->bytes());
}

// Whether the error is the job's own, which any worker would meet, and not one of this worker or its lease.
bool EndsJob(const absl::Status& status) {
  return !absl::IsCancelled(status) && !absl::IsAborted(status) && !absl::IsUnavailable(status) &&
         !absl::IsUnauthenticated(status);
}

}  // namespace

absl::Status RunLeasedJob(const v1::Lease& lease, const Workplace& workplace, World* world,
                          const std::stop_token& stop) {
  const std::string& name = lease.job().name();
  spdlog::info("Running {}: {} on {} rows, in {} process(es)", name, lease.job().method(), lease.dataset().row_count(),
               std::max(1, lease.shard_bounds_size() - 1));
  std::stop_source work;
  const std::stop_callback on_stop(stop, [&] { work.request_stop(); });
  LeaseKeeper keeper(workplace.server, lease, work);
  absl::StatusOr<JobOutcome> outcome;
  absl::Status status =
      workplace.Supervise(work.get_token(), std::bind_front(&LeaseKeeper::Report, &keeper), [&](Run& run) {
        LeasedInputs inputs(workplace.server.WithStop(work.get_token()), lease, workplace.scratch);
        outcome = ComputeLeased(lease, workplace, world, inputs, run);
        return outcome.status();
      });
  if (!keeper.refusal().ok()) status = keeper.refusal();
  if (EndsJob(status)) {
    if (!status.ok()) outcome = status;
    keeper.Report("sending the result", 0);
    status = SendOutcome(lease, workplace, outcome);
  }
  if (status.ok()) {
    keeper.Report("done", 1);
    // A job's error may quote a cell, which does not belong in a log.
    spdlog::info("Finished {}: {}; {}", name, absl::StatusCodeToString(outcome.status().code()), keeper.Timings());
    return status;
  }
  spdlog::warn("Gave up {}: {}", name, std::string(status.message()));
  if (!absl::IsCancelled(status) && !absl::IsUnauthenticated(status)) return absl::OkStatus();
  workplace.server.WithStop({}).Release(lease).IgnoreError();  // Else it runs out.
  return status;
}

}  // namespace akin
