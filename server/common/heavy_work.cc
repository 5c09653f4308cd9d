#include "server/common/heavy_work.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <malloc.h>

#include <chrono>

#include "proto/status/macros.h"
#include "server/common/memory_watch.h"

namespace akin {

HeavyWork::HeavyWork(std::int64_t memory_limit) : memory_limit_(MemoryLimitOrAll(memory_limit)) {}

absl::Status HeavyWork::InTurn(const Run& outer, absl::FunctionRef<bool(Run&)> work) {
  RETURN_IF_ERROR(TakeTurn(outer));
  const absl::Cleanup end = [this, before = MemoryInUse()] {
    // What the work freed would otherwise count against the next. Small calls skip this, as it stalls every thread.
    constexpr std::int64_t kWorthTrimming = 4 << 20;
    if (MemoryInUse() > before + kWorthTrimming) malloc_trim(0);
    EndTurn();
  };
  // Above where jobs are stopped, so that they give way first.
  MemoryWatch memory(memory_limit_ / 20 * 19);
  Run run([&] { return outer.stopped() || memory.Overrun(); }, nullptr);
  if (work(run) || !memory.was_overrun()) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("The call was stopped, as the server neared its limit of {} MiB. Try again when it is less busy, or "
                  "give it more memory.",
                  memory_limit_ >> 20));
}

absl::Status HeavyWork::TakeTurn(const Run& outer) {
  constexpr std::chrono::milliseconds kInterval(100);
  std::unique_lock lock(mutex_);
  while (!turn_ended_.wait_for(lock, kInterval, [&] { return running_ < kTurns; })) RETURN_IF_ERROR(outer.Check());
  ++running_;
  return absl::OkStatus();
}

void HeavyWork::EndTurn() {
  const std::lock_guard lock(mutex_);
  --running_;
  turn_ended_.notify_one();
}

}  // namespace akin
