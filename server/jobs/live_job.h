#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "akin/v1/job.pb.h"

namespace akin {

// Hears of each change of a job, in order, or of the error that ends the watch. It is called under a lock, so it must
// not block or call back.
using JobWatcher = std::function<void(const absl::StatusOr<v1::Job>&)>;

inline bool HasFinished(const v1::Job& job) { return job.state() >= v1::Job::STATE_SUCCEEDED; }

// A job that is queued or running, as its watchers see it. Safe to use from many threads.
class LiveJob {
 public:
  LiveJob(std::int64_t id, v1::Job job) : id_(id), dataset_(job.dataset()), job_(std::move(job)) {}

  std::int64_t id() const { return id_; }
  const std::string& dataset() const { return dataset_; }
  // The job, or the error that End was given.
  absl::StatusOr<v1::Job> Get() const;
  // Tells `watcher` how the job is now, and of every change for as long as somebody else holds it.
  void Watch(const std::shared_ptr<JobWatcher>& watcher);

  bool queued() const;
  // Marks the job as running on `worker`, or else on the server, and returns it. Only the first caller gets it.
  std::optional<v1::Job> Start(const std::string& worker = "");
  // Undoes Start, unless the job has ended.
  void Requeue();
  void Report(std::string_view stage, double fraction);
  // Sets the last state, unless there is one already. The work stops at its next checkpoint.
  void End(absl::StatusOr<v1::Job> last);
  bool ended() const { return ended_; }

 private:
  void Publish();

  const std::int64_t id_;
  const std::string dataset_;
  std::atomic<bool> ended_ = false;
  mutable std::mutex mutex_;
  absl::StatusOr<v1::Job> job_;
  std::vector<std::weak_ptr<JobWatcher>> watchers_;
  std::chrono::steady_clock::time_point published_;
};

}  // namespace akin
