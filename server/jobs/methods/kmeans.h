#pragma once

#include "akin/v1/methods.pb.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunKMeans(const MethodInput& input, const v1::KMeansOptions& options, Run& run);
absl::StatusOr<Findings> RunKMeansSearch(const MethodInput& input, const v1::KMeansSearchOptions& options, Run& run);
absl::StatusOr<Findings> RunPartialMerge(const MethodInput& input, const v1::PartialMergeOptions& options, Run& run);
absl::StatusOr<Findings> RunMinkowski(const MethodInput& input, const v1::MinkowskiOptions& options, Run& run);

}  // namespace akin
