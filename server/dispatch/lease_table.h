#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "server/jobs/jobs.h"
#include "storage/database.h"
#include "storage/lease_store.h"

namespace akin {

// Which worker holds which job. It queues a job again once its worker has been silent for too long. Safe to use from
// many threads.
class LeaseTable {
 public:
  struct Lease {
    lease_store::Record record;
    std::shared_ptr<LiveJob> live;
    v1::Job job;  // As it started.
  };
  using Handle = std::shared_ptr<const Lease>;

  LeaseTable(Database& database, Jobs& jobs, std::chrono::milliseconds lease_time);

  std::chrono::milliseconds lease_time() const { return lease_time_; }

  // Jobs::Resume, but the jobs that workers held stay theirs.
  absl::Status Resume();
  // Stores a lease on a job that has just been started for a worker, or else puts the job back.
  absl::StatusOr<Handle> Grant(const std::shared_ptr<LiveJob>& live);
  // Returns ABORTED for a lease that is not held, and UNAVAILABLE once the server is stopping.
  absl::StatusOr<Handle> Renew(std::string_view name);

  // Each of these ends the lease, or fails as Renew does. So at most one of them takes effect.
  absl::Status Conclude(const Lease& lease, absl::StatusOr<JobOutcome> outcome);
  absl::Status Release(const Lease& lease);
  // The job fails if this is the second worker that it loses. `cause` completes "The last one ...".
  absl::Status Forfeit(const Lease& lease, std::string_view cause);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    Handle lease;
    Clock::time_point expiry;
    // A worker that has never used its lease may not have heard of it, so the job is not to blame.
    bool used = false;
  };

  Handle Hold(lease_store::Record record, const std::shared_ptr<LiveJob>& live, bool used);
  absl::Status End(const Lease& lease);
  absl::Status NotHeld() const;
  void Expire();

  Database& database_;
  Jobs& jobs_;
  const std::chrono::milliseconds lease_time_;
  std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::jthread watchdog_;
};

}  // namespace akin
