#pragma once

#include "akin/v1/methods.pb.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunDeep(const MethodInput& input, const v1::DeepOptions& options, Run& run);

// The peak memory of the network that these DeepOptions ask for.
double NetworkBytes(const google::protobuf::Message& options, double features);

}  // namespace akin
