#include "server/jobs/memory_budget.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>

#include "server/engine/core/container.h"

namespace akin {
namespace {

absl::Status OutOfMemory(std::string_view cause) {
  return absl::ResourceExhaustedError(fmt::format(
      "{} Give the server more memory, or use --method partial-merge, which needs little, or fewer rows or columns.",
      cause));
}

}  // namespace

absl::Status MemoryBudget::Reservation::Explain(const absl::Status& status) const {
  if (!watch_.was_overrun()) return status;
  return OutOfMemory(
      fmt::format("The job was stopped, as the server neared its limit of {} MiB.", budget_.limit_ >> 20));
}

MemoryBudget::MemoryBudget(std::int64_t limit) : limit_(MemoryLimitOrAll(limit)) {}

absl::Status MemoryBudget::CheckFits(std::int64_t bytes) const {
  if (bytes <= usable_) return absl::OkStatus();
  return OutOfMemory(
      fmt::format("The job needs about {} MiB of memory, and jobs may have {} MiB.", bytes >> 20, usable_ >> 20));
}

absl::StatusOr<std::unique_ptr<MemoryBudget::Reservation>> MemoryBudget::Reserve(std::int64_t bytes,
                                                                                 absl::FunctionRef<bool()> given_up) {
  constexpr std::chrono::milliseconds kInterval(100);
  std::unique_lock lock(mutex_);
  const auto place = waiting_.insert(waiting_.end(), &lock);
  const absl::Cleanup leave = [&] {
    waiting_.erase(place);
    released_.notify_all();
  };
  for (; !given_up(); released_.wait_for(lock, kInterval)) {
    if (place != waiting_.begin()) continue;
    const std::int64_t in_use = MemoryInUse();
    if (reserved_ == 0) without_jobs_ = in_use;
    if (std::max(in_use, without_jobs_ + reserved_) + bytes <= usable_) {
      reserved_ += bytes;
      return std::make_unique<Reservation>(*this, bytes);
    }
    if (reserved_ == 0) {
      return OutOfMemory(fmt::format("The job needs about {} MiB of memory, and the server has only {} MiB free.",
                                     bytes >> 20, std::max<std::int64_t>(0, usable_ - in_use) >> 20));
    }
  }
  return absl::CancelledError("Cancelled.");
}

void MemoryBudget::Release(std::int64_t bytes) {
  malloc_trim(0);  // What the job freed would otherwise count against the next.
  const std::lock_guard lock(mutex_);
  reserved_ -= bytes;
  released_.notify_all();
}

}  // namespace akin
