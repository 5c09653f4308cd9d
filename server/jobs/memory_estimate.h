#pragma once

#include <cstdint>

#include "akin/v1/job.pb.h"
#include "server/datasets/stored_table.h"
#include "server/jobs/method.h"

namespace akin {

// The bytes that `job` is expected to hold at its peak, apart from its mapped table. Reads only a sample of the rows.
std::int64_t EstimateMemory(const v1::Job& job, const Method& method, const StoredTable& table);

}  // namespace akin
