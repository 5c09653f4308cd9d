#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <type_traits>

#include "server/engine/core/run.h"

namespace akin {

// Bounds work on a whole dataset or file that is not a job, and so has no estimate of its memory. It takes turns, and
// is stopped before the system would kill the process. Safe to use from many threads.
class HeavyWork {
 public:
  // With more than one, small work need not wait for large.
  static constexpr int kTurns = 2;

  // As for MemoryLimitOrAll.
  explicit HeavyWork(std::int64_t memory_limit);

  // Waits for a turn, and returns the Status or StatusOr of `work(run)`. Returns CANCELLED once `outer` is stopped, and
  // RESOURCE_EXHAUSTED if memory runs short. `work` must not wait for a caller, or ask for another turn.
  template <typename Work>
  auto Do(const Run& outer, const Work& work) {
    using Outcome = std::invoke_result_t<Work, Run&>;
    Outcome outcome;
    const absl::Status status = InTurn(outer, [&](Run& run) {
      outcome = work(run);
      return outcome.ok();
    });
    if (!status.ok()) outcome = status;
    return outcome;
  }

 private:
  // `work` returns whether it has succeeded.
  absl::Status InTurn(const Run& outer, absl::FunctionRef<bool(Run&)> work);
  absl::Status TakeTurn(const Run& outer);
  void EndTurn();

  const std::int64_t memory_limit_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  int running_ = 0;
};

}  // namespace akin
