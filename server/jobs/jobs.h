#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "akin/v1/job.pb.h"
#include "server/common/task_queue.h"
#include "server/jobs/live_job.h"
#include "server/jobs/memory_budget.h"
#include "server/jobs/runner.h"
#include "server/results/results.h"
#include "storage/job_store.h"
#include "storage/storage.h"

namespace akin {

struct JobQueueOptions {
  // With more than one, a small job need not wait for a large one. 0 leaves all jobs to workers.
  int concurrent_jobs = 2;
  int max_unfinished_jobs = 1000;
  // In bytes, for the whole process. 0 means the container's limit, or else the machine's memory.
  std::int64_t memory_limit = 0;
};

struct JobCounts {
  // Now.
  std::int64_t queued = 0;
  std::int64_t running = 0;
  // Since the server started.
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t cancelled = 0;
  double compute_seconds = 0;
};

// The progress of a queued job that a worker, or the server, has passed over.
inline constexpr std::string_view kWaitingForMemory = "waiting for a worker with more memory";

// The logic of JobService. Safe to use from many threads.
class Jobs {
 public:
  Jobs(Storage& storage, Datasets& datasets, Results& results, CampaignAnswers campaign_answers,
       JobQueueOptions options);
  ~Jobs() { Stop(); }

  // Queues the jobs that an earlier server left unfinished, but for those that `claim` starts.
  absl::Status Resume(const std::function<void(const std::shared_ptr<LiveJob>&)>& claim = nullptr);
  // Ends every watch and gives up the running jobs, which the next server runs again.
  void Stop();

  absl::StatusOr<v1::Job> Create(const v1::CreateJobRequest& request);
  absl::StatusOr<v1::Job> Get(const v1::GetJobRequest& request);
  absl::StatusOr<v1::ListJobsResponse> List(const v1::ListJobsRequest& request);
  // Calls `watcher` at once, then on each change until the job has finished or the caller lets go of it.
  void Watch(const v1::WatchJobRequest& request, const std::shared_ptr<JobWatcher>& watcher);
  absl::StatusOr<v1::Job> Cancel(const v1::CancelJobRequest& request);
  absl::Status Delete(const v1::DeleteJobRequest& request);
  absl::StatusOr<v1::ListMethodsResponse> ListMethods(const v1::ListMethodsRequest& request);
  JobCounts Counts();

  // The rest is for workers.
  // Returns UNAVAILABLE after Stop.
  absl::Status CheckServing() const;
  // For the next minutes, a job that is too large for the server is not refused, but left to workers.
  void ExpectWorkers();
  // Starts for `worker` the oldest queued job that it `accepts`. Returns null if none has come after `wait`.
  std::shared_ptr<LiveJob> Take(const std::string& worker, std::chrono::seconds wait,
                                absl::FunctionRef<bool(LiveJob&)> accepts);
  // Queues a job that was taken, in its old place.
  void PutBack(LiveJob& live);
  // Stores how a run has ended, unless the job has ended first. `job` is as it started.
  void Conclude(LiveJob& live, const v1::Job& job, absl::StatusOr<JobOutcome> outcome);

 private:
  // The job as it will be stored, with its estimate of memory.
  absl::StatusOr<v1::Job> Check(const v1::Job& requested);
  absl::StatusOr<v1::Job> Get(std::int64_t id);
  absl::StatusOr<v1::Job> CurrentStateOf(const job_store::Record& record);
  std::shared_ptr<LiveJob> FindLive(std::int64_t id);
  std::shared_ptr<LiveJob> MakeLive(std::int64_t id, v1::Job job);
  bool HasWorkers() const;
  void Enqueue(const LiveJob& live);
  void Work(LiveJob& live);
  // Stores the job's last state, with its result, unless another has been stored first.
  absl::Status Finish(LiveJob& live, v1::Job job, ResultDraft* result);
  void Retire(LiveJob& live, absl::StatusOr<v1::Job> last);
  // Ends the jobs that `matches` with the error that it returns.
  void RetireAll(absl::FunctionRef<absl::Status(const LiveJob&)> matches);

  Storage& storage_;
  Database& database_;
  Datasets& datasets_;
  Results& results_;
  const JobRunner runner_;
  const JobQueueOptions options_;
  MemoryBudget memory_;
  std::atomic<bool> stopped_ = false;
  // Held from storing a new job until it is live, so that nobody sees one without the other.
  std::mutex creation_mutex_;
  std::mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<LiveJob>> live_;
  // Counts the jobs that have been queued, for those that wait for the next.
  std::int64_t arrivals_ = 0;
  std::condition_variable arrived_;
  std::atomic<std::chrono::steady_clock::time_point> workers_expected_until_;
  JobCounts finished_;
  TaskQueue queue_;
};

}  // namespace akin
