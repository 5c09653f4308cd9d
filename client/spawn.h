#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <string>
#include <vector>

namespace akin::client {

// Starts a program in a session of its own, so that Ctrl-C spares it. `descriptors` become its 0, 1, 2 and so on, and
// it gets no others. A name without a slash is looked up in the PATH. The caller need not wait for it.
absl::StatusOr<pid_t> SpawnDetached(const std::vector<std::string>& command, const std::vector<int>& descriptors);

}  // namespace akin::client
