#pragma once

#include <absl/status/status.h>

#include <stop_token>

#include "server/worker/workplace.h"
#include "server/worker/world.h"

namespace akin {

// Runs a job, and tells the server how it ended. `world` is null for a worker of one process. Returns an error only if
// the worker cannot go on: CANCELLED if one of its processes was told to stop, and then the job has been handed back.
absl::Status RunLeasedJob(const v1::Lease& lease, const Workplace& workplace, World* world,
                          const std::stop_token& stop);

}  // namespace akin
