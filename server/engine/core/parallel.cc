#include "server/engine/core/parallel.h"

#include <absl/cleanup/cleanup.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "server/engine/core/container.h"

namespace akin {

int AvailableThreads() {
  // TBB sees the cores that the process may run on, but not its quota. More threads than that would be paused together.
  static const int threads = [] {
    const int cores = tbb::info::default_concurrency();
    const int allowed = std::min(cores, ReadContainerLimits().cores.value_or(cores));
    // Never freed: its destructor would wake the other workers while the process exits. Being volatile, the pointer
    // stays where LeakSanitizer sees it.
    [[maybe_unused]] static const auto* volatile cap =
        new tbb::global_control(tbb::global_control::max_allowed_parallelism, allowed);
    return allowed;
  }();
  return threads;
}

void WithThreads(int threads, absl::FunctionRef<void()> work) {
  tbb::task_arena arena(threads > 0 ? std::min(threads, AvailableThreads()) : AvailableThreads());
  arena.execute(work);
}

void ParallelFor(std::int64_t count, absl::FunctionRef<void(std::int64_t)> body) {
  if (count <= 1 || AvailableThreads() == 1 || tbb::this_task_arena::max_concurrency() == 1) {
    for (std::int64_t index = 0; index < count; ++index) body(index);
    return;
  }
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see how the system's TBB orders its tasks, so the same work goes to a plain thread.
  static std::atomic<int> helpers = 0;
  const absl::Cleanup leave = [] { helpers.fetch_sub(1, std::memory_order_relaxed); };
  const auto every_other = [&](std::int64_t index) {
    for (; index < count; index += 2) body(index);
  };
  const bool spare = helpers.fetch_add(1, std::memory_order_relaxed) < 3;
  std::future<void> odd = std::async(spare ? std::launch::async : std::launch::deferred, every_other, 1);
  every_other(0);
  odd.get();
#else
  tbb::parallel_for(std::int64_t{0}, count, body);
#endif
}

void ForEachBlock(RowIndex rows, absl::FunctionRef<void(RowRange)> body) {
  ParallelFor(BlockCount(rows), [&](std::int64_t block) { body(BlockRange(block, rows)); });
}

}  // namespace akin
