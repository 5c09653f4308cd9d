#pragma once

#include "akin/v1/methods.pb.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunGuided(const MethodInput& input, const v1::GuidedOptions& options, Run& run);
absl::StatusOr<Findings> RunCopKMeans(const MethodInput& input, const v1::CopKMeansOptions& options, Run& run);
absl::StatusOr<Findings> RunPckMeans(const MethodInput& input, const v1::PckMeansOptions& options, Run& run);
absl::StatusOr<Findings> RunMpckMeans(const MethodInput& input, const v1::PckMeansOptions& options, Run& run);

}  // namespace akin
