#include "client/connection.h"

#include <absl/random/random.h>
#include <fmt/core.h>

namespace akin::client {

std::string NewRequestId() {
  thread_local absl::BitGen random;
  return fmt::format("{:016x}{:016x}", random(), random());
}

}  // namespace akin::client
