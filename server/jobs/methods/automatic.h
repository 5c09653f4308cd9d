#pragma once

#include "akin/v1/methods.pb.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunAuto(const MethodInput& input, const v1::AutoOptions& options, Run& run);

}  // namespace akin
