#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <stop_token>
#include <string>

#include "server/engine/core/run.h"
#include "server/jobs/memory_budget.h"
#include "server/worker/server_link.h"
#include "storage/files.h"

namespace akin {

// What one process of a worker has for its jobs.
struct Workplace {
  // The threads for a job that asks for `wanted`. For both numbers, 0 means all.
  int ThreadsFor(int wanted) const { return wanted > 0 && threads > 0 ? std::min(wanted, threads) : wanted + threads; }

  // Runs `work`, which is stopped by `stop` or by nearing the limit on memory. Errors that are of this process's making
  // name it.
  absl::Status Supervise(const std::stop_token& stop, Run::Reporter reporter,
                         absl::FunctionRef<absl::Status(Run&)> work) const;

  std::string name;
  ServerLink server;
  const FileStore& scratch;
  MemoryBudget& memory;
  int threads = 0;
};

}  // namespace akin
