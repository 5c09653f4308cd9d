#include "server/jobs/jobs.h"

#include <spdlog/spdlog.h>

#include "server/common/messages.h"
#include "server/common/names.h"
#include "server/common/pages.h"
#include "server/common/timestamps.h"
#include "server/jobs/job_checkpoints.h"
#include "server/jobs/memory_estimate.h"
#include "server/jobs/method_options.h"

namespace akin {
namespace {

absl::StatusOr<v1::Job> JobOf(const job_store::Record& record) {
  ASSIGN_OR_RETURN(v1::Job job, ParseStored<v1::Job>(record.message));
  job.set_name(kJobs.Name(record.id));
  return job;
}

v1::Job Failed(v1::Job job, const absl::Status& cause) {
  job.set_state(v1::Job::STATE_FAILED);
  job.mutable_error()->set_code(cause.raw_code());
  job.mutable_error()->set_message(std::string(cause.message()));
  return job;
}

absl::Status ServerStopping() { return absl::UnavailableError("The server is stopping. The job will run again."); }

}  // namespace

Jobs::Jobs(Storage& storage, Datasets& datasets, Results& results, CampaignAnswers campaign_answers,
           JobQueueOptions options)
    : storage_(storage),
      database_(storage.database()),
      datasets_(datasets),
      results_(results),
      runner_(storage.files(), datasets, std::move(campaign_answers), results.opener()),
      options_(options),
      memory_(options.memory_limit),
      queue_(options.concurrent_jobs, TaskQueue::Priority::kBackground) {
  datasets.OnDeleted([this](std::int64_t dataset) {
    const std::lock_guard creation(creation_mutex_);
    RetireAll([&](const LiveJob& live) {
      return live.dataset() == kDatasets.Name(dataset) ? kJobs.NotFound(live.id()) : absl::OkStatus();
    });
  });
}

absl::Status Jobs::Resume(const std::function<void(const std::shared_ptr<LiveJob>&)>& claim) {
  constexpr int kMaxUnfinishedStarts = 2;
  ASSIGN_OR_RETURN(const auto records, database_.Read(job_store::ListUnfinished));
  for (const job_store::Record& record : records) {
    ASSIGN_OR_RETURN(const v1::Job job, JobOf(record));
    const std::shared_ptr<LiveJob> live = MakeLive(record.id, job);
    if (record.unfinished_starts < kMaxUnfinishedStarts) {
      if (claim) claim(live);
      Enqueue(*live);
    } else {
      const absl::Status cause = absl::AbortedError(
          "The server died twice while running this job, perhaps for lack of memory. Create it anew to try again.");
      RETURN_IF_ERROR(Finish(*live, Failed(job, cause), nullptr));
    }
  }
  return absl::OkStatus();
}

void Jobs::Stop() {
  stopped_ = true;
  queue_.Stop();
  RetireAll([](const LiveJob&) { return ServerStopping(); });
  arrived_.notify_all();
}

absl::StatusOr<v1::Job> Jobs::Check(const v1::Job& requested) {
  ASSIGN_OR_RETURN(v1::Job job, runner_.Check(requested));
  ASSIGN_OR_RETURN(const auto table, datasets_.Open(job.dataset(), job.dataset_revision()));
  ASSIGN_OR_RETURN(const Method* method, FindMethod(job.method()));
  job.set_estimated_memory_bytes(EstimateMemory(job, *method, *table));
  if (!HasWorkers()) RETURN_IF_ERROR(memory_.CheckFits(job.estimated_memory_bytes()));
  return job;
}

absl::StatusOr<v1::Job> Jobs::Create(const v1::CreateJobRequest& request) {
  RETURN_IF_ERROR(CheckLength("request_id", request.request_id(), kMaxNameBytes));
  absl::StatusOr<v1::Job> job = Check(request.job());

  std::unique_lock creation(creation_mutex_);
  ASSIGN_OR_RETURN(const std::int64_t earlier,
                   database_.Read([&](Connection& sql) { return job_store::IdOfRequest(sql, request.request_id()); }));
  if (earlier != 0) {
    creation.unlock();
    return Get(earlier);
  }
  RETURN_IF_ERROR(job.status());
  if (const std::lock_guard lock(mutex_); std::ssize(live_) >= options_.max_unfinished_jobs) {
    return absl::ResourceExhaustedError(fmt::format("{} jobs are waiting already. Try again later.", live_.size()));
  }
  job->set_state(v1::Job::STATE_QUEUED);
  *job->mutable_create_time() = Now();
  ASSIGN_OR_RETURN(const std::int64_t dataset, kDatasets.Id(job->dataset()));
  const absl::StatusOr<std::int64_t> id = database_.Write(
      [&](Connection& sql) { return job_store::Insert(sql, dataset, request.request_id(), job->SerializeAsString()); });
  if (!id.ok()) return absl::IsFailedPrecondition(id.status()) ? kDatasets.NotFound(dataset) : id.status();
  job->set_name(kJobs.Name(*id));
  Enqueue(*MakeLive(*id, *job));
  return job;
}

absl::StatusOr<v1::Job> Jobs::Get(const v1::GetJobRequest& request) {
  ASSIGN_OR_RETURN(const std::int64_t id, kJobs.Id(request.name()));
  return Get(id);
}

absl::StatusOr<v1::Job> Jobs::Get(std::int64_t id) {
  if (const std::shared_ptr<LiveJob> live = FindLive(id)) return live->Get();
  ASSIGN_OR_RETURN(const auto record, database_.Read([&](Connection& sql) { return job_store::Find(sql, id); }));
  return record ? JobOf(*record) : kJobs.NotFound(id);
}

absl::StatusOr<v1::Job> Jobs::CurrentStateOf(const job_store::Record& record) {
  const std::shared_ptr<LiveJob> live = FindLive(record.id);
  absl::StatusOr<v1::Job> job = live == nullptr ? JobOf(record) : live->Get();
  return job.ok() ? job : JobOf(record);
}

absl::StatusOr<v1::ListJobsResponse> Jobs::List(const v1::ListJobsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, Page::Of("jobs", request.page_token(), request.page_size()));
  ASSIGN_OR_RETURN(const auto records, database_.Read([&](Connection& sql) {
    return job_store::ListAfter(sql, page.position(), page.size() + 1);
  }));
  v1::ListJobsResponse response;
  ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                   page.FillById(records, std::bind_front(&Jobs::CurrentStateOf, this), *response.mutable_jobs()));
  return response;
}

void Jobs::Watch(const v1::WatchJobRequest& request, const std::shared_ptr<JobWatcher>& watcher) {
  const absl::StatusOr<std::int64_t> id = kJobs.Id(request.name());
  if (!id.ok()) return (*watcher)(id.status());
  const std::lock_guard creation(creation_mutex_);
  if (const std::shared_ptr<LiveJob> live = FindLive(*id)) return live->Watch(watcher);
  const absl::StatusOr<v1::Job> job = Get(*id);
  (*watcher)(job.ok() && !HasFinished(*job) ? ServerStopping() : job);
}

absl::StatusOr<v1::Job> Jobs::Cancel(const v1::CancelJobRequest& request) {
  ASSIGN_OR_RETURN(const std::int64_t id, kJobs.Id(request.name()));
  const std::lock_guard creation(creation_mutex_);
  if (const std::shared_ptr<LiveJob> live = FindLive(id)) {
    ASSIGN_OR_RETURN(v1::Job job, live->Get());
    job.set_state(v1::Job::STATE_CANCELLED);
    RETURN_IF_ERROR(Finish(*live, std::move(job), nullptr));
  }
  return Get(id);
}

absl::Status Jobs::Delete(const v1::DeleteJobRequest& request) {
  ASSIGN_OR_RETURN(const std::int64_t id, kJobs.Id(request.name()));
  const std::lock_guard creation(creation_mutex_);
  ASSIGN_OR_RETURN(const bool deleted, database_.Write([&](Connection& sql) { return job_store::Delete(sql, id); }));
  if (!deleted) return kJobs.NotFound(id);
  if (const std::shared_ptr<LiveJob> live = FindLive(id)) Retire(*live, kJobs.NotFound(id));
  return results_.FreeDeleted();
}

absl::StatusOr<v1::ListMethodsResponse> Jobs::ListMethods(const v1::ListMethodsRequest& /*request*/) {
  v1::ListMethodsResponse response;
  for (const Method& method : Methods()) *response.add_methods() = DescribeMethod(method);
  return response;
}

JobCounts Jobs::Counts() {
  const std::lock_guard lock(mutex_);
  JobCounts counts = finished_;
  for (const auto& [id, live] : live_) {
    const absl::StatusOr<v1::Job> job = live->Get();
    if (job.ok() && !HasFinished(*job)) ++(job->state() == v1::Job::STATE_QUEUED ? counts.queued : counts.running);
  }
  return counts;
}

absl::Status Jobs::CheckServing() const { return stopped_ ? ServerStopping() : absl::OkStatus(); }

void Jobs::ExpectWorkers() { workers_expected_until_ = std::chrono::steady_clock::now() + std::chrono::minutes(10); }

bool Jobs::HasWorkers() const {
  return options_.concurrent_jobs == 0 || std::chrono::steady_clock::now() < workers_expected_until_.load();
}

std::shared_ptr<LiveJob> Jobs::Take(const std::string& worker, std::chrono::seconds wait,
                                    absl::FunctionRef<bool(LiveJob&)> accepts) {
  const auto deadline = std::chrono::steady_clock::now() + wait;
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    const auto all = live_;
    const std::int64_t seen = arrivals_;
    lock.unlock();
    for (const auto& [id, live] : all) {
      if (live->queued() && accepts(*live) && live->Start(worker)) return live;
    }
    lock.lock();
    if (!arrived_.wait_until(lock, deadline, [&] { return stopped_ || arrivals_ != seen; })) break;
  }
  return nullptr;
}

void Jobs::PutBack(LiveJob& live) {
  live.Requeue();
  Enqueue(live);
}

std::shared_ptr<LiveJob> Jobs::FindLive(std::int64_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = live_.find(id);
  return found == live_.end() ? nullptr : found->second;
}

std::shared_ptr<LiveJob> Jobs::MakeLive(std::int64_t id, v1::Job job) {
  const std::lock_guard lock(mutex_);
  return live_[id] = std::make_shared<LiveJob>(id, std::move(job));
}

void Jobs::Enqueue(const LiveJob& live) {
  {
    const std::lock_guard lock(mutex_);
    ++arrivals_;
  }
  arrived_.notify_all();
  if (options_.concurrent_jobs == 0) return;
  // By its id, so that a job that is cancelled while it waits leaves memory at once.
  queue_.Add([this, id = live.id()] {
    const std::shared_ptr<LiveJob> waiting = FindLive(id);
    if (waiting == nullptr) return;
    Work(*waiting);
    // A run may save a last checkpoint after its job was cancelled.
    if (!stopped_ && waiting->ended()) storage_.checkpoints().Remove(id);
  });
}

void Jobs::Work(LiveJob& live) {
  const absl::StatusOr<v1::Job> queued = live.Get();
  if (!queued.ok() || !live.queued()) return;
  const std::int64_t bytes = queued->estimated_memory_bytes();
  if (HasWorkers() && !memory_.CheckFits(bytes).ok()) return live.Report(kWaitingForMemory, 0);
  const auto given_up = [&] { return stopped_ || live.ended(); };
  const auto memory = memory_.Reserve(bytes, [&] { return stopped_ || !live.queued(); });
  std::optional<v1::Job> job = stopped_ || absl::IsCancelled(memory.status()) ? std::nullopt : live.Start();
  if (!job) return;
  const auto count_starts = [&](int change) {
    return database_.Write([&](Connection& sql) { return job_store::CountStarts(sql, live.id(), change); });
  };
  Run run([&] { return given_up() || (*memory)->Overrun(); }, std::bind_front(&LiveJob::Report, &live));
  absl::Status status = memory.ok() ? count_starts(+1) : memory.status();
  absl::StatusOr<JobOutcome> outcome =
      status.ok() ? runner_.Execute(*job, run, CheckpointsOfJob(storage_, live.id())) : status;
  if (stopped_ && !outcome.ok()) return status.ok() ? count_starts(-1).IgnoreError() : void();
  if (memory.ok() && !outcome.ok()) outcome = (*memory)->Explain(outcome.status());
  Conclude(live, *job, std::move(outcome));
}

void Jobs::Conclude(LiveJob& live, const v1::Job& job, absl::StatusOr<JobOutcome> outcome) {
  absl::Status status = outcome.status();
  if (status.ok()) {
    v1::Job succeeded = job;
    succeeded.set_state(v1::Job::STATE_SUCCEEDED);
    succeeded.set_compute_seconds(outcome->compute_seconds);
    status = Finish(live, std::move(succeeded), outcome->draft.get());
  }
  if (status.ok() || live.ended()) return;
  const v1::Job failed = Failed(job, status);
  if (const absl::Status stored = Finish(live, failed, nullptr); !stored.ok()) {
    // It stays live, so that callers still learn of the failure.
    spdlog::error("Cannot store the failure of {}: {}", job.name(), stored.ToString());
    live.End(failed);
  }
}

absl::Status Jobs::Finish(LiveJob& live, v1::Job job, ResultDraft* result) {
  job.clear_progress();
  *job.mutable_end_time() = Now();
  bool first = true;
  const absl::Status status = database_.Write([&](Connection& sql) -> absl::Status {
    if (result != nullptr) {
      ASSIGN_OR_RETURN(const std::int64_t id, result->Insert(sql, {.job = live.id()}));
      job.set_result(kResults.Name(id));
    }
    ASSIGN_OR_RETURN(first, job_store::Finish(sql, live.id(), job.SerializeAsString()));
    return first ? absl::OkStatus() : absl::AbortedError("Undoes the result.");
  });
  if (!first) return absl::OkStatus();
  RETURN_IF_ERROR(status);
  if (result != nullptr) result->Keep();
  spdlog::info("{} ended: {}", job.name(), v1::Job::State_Name(job.state()));
  {
    const std::lock_guard lock(mutex_);
    finished_.succeeded += job.state() == v1::Job::STATE_SUCCEEDED ? 1 : 0;
    finished_.failed += job.state() == v1::Job::STATE_FAILED ? 1 : 0;
    finished_.cancelled += job.state() == v1::Job::STATE_CANCELLED ? 1 : 0;
    finished_.compute_seconds += job.compute_seconds();
  }
  Retire(live, std::move(job));
  return absl::OkStatus();
}

void Jobs::Retire(LiveJob& live, absl::StatusOr<v1::Job> last) {
  if (!stopped_) storage_.checkpoints().Remove(live.id());
  live.End(std::move(last));
  const std::lock_guard lock(mutex_);
  live_.erase(live.id());
}

void Jobs::RetireAll(absl::FunctionRef<absl::Status(const LiveJob&)> matches) {
  std::unique_lock lock(mutex_);
  const auto all = live_;
  lock.unlock();
  for (const auto& [id, live] : all) {
    if (const absl::Status error = matches(*live); !error.ok()) Retire(*live, error);
  }
}

}  // namespace akin
