#pragma once

#include <cstdint>

#include "server/engine/core/checkpoints.h"
#include "storage/storage.h"

namespace akin {

// The checkpoints of a job, in the data directory. A job that saves one has made progress, so the server's earlier
// deaths no longer count against it.
Checkpoints CheckpointsOfJob(Storage& storage, std::int64_t job);

}  // namespace akin
