#pragma once

#include <absl/status/status.h>

#include <chrono>
#include <functional>
#include <string>

#include "server/engine/core/run.h"

namespace akin {

// What the logic knows of a call, whichever transport brought it.
struct Call {
  std::string caller;
  std::chrono::system_clock::time_point deadline = std::chrono::system_clock::time_point::max();
  // Whether the caller has gone. Safe to call from any thread; may be empty.
  std::function<bool()> cancelled;

  // Returns DEADLINE_EXCEEDED or CANCELLED once nobody waits for the outcome.
  absl::Status Check() const {
    if (std::chrono::system_clock::now() > deadline) return absl::DeadlineExceededError("The call's deadline passed.");
    return cancelled && cancelled() ? absl::CancelledError("The call was cancelled.") : absl::OkStatus();
  }

  // A run that stops with this call, and must not outlive it.
  Run AsRun() const {
    return {[this] { return !Check().ok(); }, nullptr};
  }
};

}  // namespace akin
