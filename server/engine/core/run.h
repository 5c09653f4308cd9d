#pragma once

#include <absl/status/status.h>

#include <functional>
#include <string_view>
#include <utility>

namespace akin {

// How long work learns that it should stop, and says how far it is. Safe to use from many threads, if its
// callbacks are.
class Run {
 public:
  // `fraction` runs from 0 to 1 within each stage.
  using Reporter = std::function<void(std::string_view stage, double fraction)>;

  // A run that is never stopped and reports to nobody.
  Run() = default;
  Run(std::function<bool()> stopped, Reporter reporter)
      : stopped_(std::move(stopped)), reporter_(std::move(reporter)) {}

  // For the inside of a parallel loop: skip the remaining blocks, and let the next Checkpoint return the error.
  bool stopped() const { return stopped_ && stopped_(); }

  // Returns CANCELLED once the run is stopped.
  absl::Status Check() const { return stopped() ? absl::CancelledError("Cancelled.") : absl::OkStatus(); }

  // Reports progress, then checks.
  absl::Status Checkpoint(std::string_view stage, double done, double total) {
    if (reporter_) reporter_(stage, total > 0 ? done / total : 1);
    return Check();
  }

  // A run for an inner step, which stops with this one and reports nothing.
  Run Quiet() const { return {stopped_, nullptr}; }

 private:
  std::function<bool()> stopped_;
  Reporter reporter_;
};

}  // namespace akin
