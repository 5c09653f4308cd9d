#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "akin/v1/job.pb.h"
#include "server/jobs/method.h"

namespace akin {

// Reads a job's options into its method's message. No number may be negative or NaN. A name may have dashes for
// underscores.
absl::StatusOr<std::unique_ptr<google::protobuf::Message>> ParseMethodOptions(const Method& method, const v1::Job& job);

// The method, with its options as methods.proto declares them.
v1::Method DescribeMethod(const Method& method);

}  // namespace akin
