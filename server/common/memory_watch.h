#pragma once

#include <cstdint>

#include "server/common/slow_check.h"
#include "server/engine/core/container.h"

namespace akin {

// A `limit` of 0 stands for all that the process may have.
inline std::int64_t MemoryLimitOrAll(std::int64_t limit) { return limit > 0 ? limit : AvailableMemory(); }

// Notices when the process holds too much. Safe to use from many threads.
class MemoryWatch {
 public:
  explicit MemoryWatch(std::int64_t most_bytes) : check_([most_bytes] { return MemoryInUse() > most_bytes; }) {}

  // True from the first call that finds more in use. Cheap enough for inner loops.
  bool Overrun() { return check_.Holds(); }
  // Whether Overrun has returned true.
  bool was_overrun() const { return check_.held(); }

 private:
  SlowCheck check_;
};

}  // namespace akin
