#include "server/jobs/live_job.h"

#include <algorithm>

#include "server/common/timestamps.h"

namespace akin {

absl::StatusOr<v1::Job> LiveJob::Get() const {
  const std::lock_guard lock(mutex_);
  return job_;
}

void LiveJob::Watch(const std::shared_ptr<JobWatcher>& watcher) {
  const std::lock_guard lock(mutex_);
  (*watcher)(job_);
  std::erase_if(watchers_, [](const auto& one) { return one.expired(); });
  watchers_.push_back(watcher);
}

bool LiveJob::queued() const {
  const std::lock_guard lock(mutex_);
  return !ended_ && job_->state() == v1::Job::STATE_QUEUED;
}

std::optional<v1::Job> LiveJob::Start(const std::string& worker) {
  const std::lock_guard lock(mutex_);
  if (ended_ || job_->state() != v1::Job::STATE_QUEUED) return std::nullopt;
  job_->set_state(v1::Job::STATE_RUNNING);
  job_->set_worker(worker);
  job_->clear_progress();
  *job_->mutable_start_time() = Now();
  Publish();
  return *job_;
}

void LiveJob::Requeue() {
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  job_->set_state(v1::Job::STATE_QUEUED);
  job_->clear_worker();
  job_->clear_progress();
  Publish();
}

void LiveJob::Report(std::string_view stage, double fraction) {
  constexpr std::chrono::milliseconds kInterval(100);
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  job_->mutable_progress()->set_stage(stage.data(), stage.size());
  job_->mutable_progress()->set_fraction(std::clamp(fraction, 0.0, 1.0));
  if (std::chrono::steady_clock::now() - published_ >= kInterval) Publish();
}

void LiveJob::End(absl::StatusOr<v1::Job> last) {
  const std::lock_guard lock(mutex_);
  if (ended_.exchange(true)) return;
  job_ = std::move(last);
  Publish();
}

void LiveJob::Publish() {
  published_ = std::chrono::steady_clock::now();
  for (const auto& weak : watchers_) {
    if (const std::shared_ptr<JobWatcher> watcher = weak.lock()) (*watcher)(job_);
  }
}

}  // namespace akin
