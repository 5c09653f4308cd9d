#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

#include "server/common/memory_watch.h"

namespace akin {

// Shares the process's memory among jobs, so that the system never has to kill it. Safe to use from many threads.
class MemoryBudget {
 public:
  // A running job's share. Safe to use from many threads.
  class Reservation {
   public:
    Reservation(MemoryBudget& budget, std::int64_t bytes) : budget_(budget), bytes_(bytes), watch_(budget.usable_) {}
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation() { budget_.Release(bytes_); }

    // Estimates can be wrong: true from the moment that the process nears its limit. Cheap enough for inner loops.
    bool Overrun() { return watch_.Overrun(); }
    // The error of a job that ended with `status`, which is another if Overrun stopped it.
    absl::Status Explain(const absl::Status& status) const;

   private:
    MemoryBudget& budget_;
    const std::int64_t bytes_;
    MemoryWatch watch_;
  };

  // As for MemoryLimitOrAll.
  explicit MemoryBudget(std::int64_t limit);

  // Returns RESOURCE_EXHAUSTED for a job that could not run even alone.
  absl::Status CheckFits(std::int64_t bytes) const;
  // Waits for other jobs to leave room. Returns RESOURCE_EXHAUSTED if there is none even without them, and CANCELLED
  // once the job has been `given_up`.
  absl::StatusOr<std::unique_ptr<Reservation>> Reserve(std::int64_t bytes, absl::FunctionRef<bool()> given_up);

 private:
  void Release(std::int64_t bytes);

  const std::int64_t limit_;
  // The rest is for calls, and for what a job adds between two looks.
  const std::int64_t usable_ = limit_ / 10 * 9;
  std::mutex mutex_;
  std::condition_variable released_;
  std::int64_t reserved_ = 0;
  // What was in use when no job last ran: campaigns, mostly.
  std::int64_t without_jobs_ = 0;
  // Those that wait start in their order, or small jobs could starve a large one.
  std::list<const void*> waiting_;
};

}  // namespace akin
