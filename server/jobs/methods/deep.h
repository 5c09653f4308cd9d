#pragma once

#include "akin/v1/methods.pb.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunDeep(const MethodInput& input, const v1::DeepOptions& options, Run& run);

}  // namespace akin
