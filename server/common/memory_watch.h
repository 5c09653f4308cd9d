#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "server/engine/core/container.h"

namespace akin {

// A `limit` of 0 stands for all that the process may have.
inline std::int64_t MemoryLimitOrAll(std::int64_t limit) { return limit > 0 ? limit : AvailableMemory(); }

// Notices when the process holds too much. Safe to use from many threads.
class MemoryWatch {
 public:
  explicit MemoryWatch(std::int64_t most_bytes) : most_bytes_(most_bytes) {}

  // True from the first call that finds more in use. Cheap enough for inner loops.
  bool Overrun() {
    constexpr std::chrono::milliseconds kInterval(2);
    const auto now = std::chrono::steady_clock::now();
    if (now >= next_look_.load(std::memory_order_relaxed)) {
      next_look_.store(now + kInterval, std::memory_order_relaxed);
      if (MemoryInUse() > most_bytes_) overrun_ = true;
    }
    return overrun_;
  }

  // Whether Overrun has returned true.
  bool was_overrun() const { return overrun_; }

 private:
  const std::int64_t most_bytes_;
  std::atomic<bool> overrun_ = false;
  std::atomic<std::chrono::steady_clock::time_point> next_look_;
};

}  // namespace akin
