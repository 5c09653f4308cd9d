#pragma once

#include <absl/status/status.h>

#include <chrono>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "server/worker/server_link.h"

namespace akin {

// Renews a lease for as long as it lives, and so carries the job's progress to the server and a cancellation back.
// While the server cannot be reached the work goes on: the lease may still hold. Safe to use from many threads.
class LeaseKeeper {
 public:
  // Requests a stop of `work` once the server refuses the lease. `lease` outlives this.
  LeaseKeeper(const ServerLink& server, const v1::Lease& lease, std::stop_source work);

  void Report(std::string_view stage, double fraction);
  // Why the server has refused the lease, if it has.
  absl::Status refusal() const;
  // Such as "fetching rows 0.31 s, Moving centers 4.20 s", for the stages that have ended.
  std::string Timings() const;

 private:
  void Keep(const ServerLink& server, const v1::Lease& lease, const std::stop_token& stop);

  std::stop_source work_;
  mutable std::mutex mutex_;
  v1::JobProgress progress_;
  std::chrono::steady_clock::time_point stage_start_;
  std::vector<std::pair<std::string, double>> stage_seconds_;
  absl::Status refusal_;
  std::jthread thread_;
};

}  // namespace akin
