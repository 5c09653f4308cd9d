#pragma once

#include <absl/functional/function_ref.h>

#include "akin/v1/methods.pb.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunGlobalKMeans(const MethodInput& input, const v1::GlobalKMeansOptions& options, Run& run);
absl::StatusOr<Findings> RunModifiedGlobalKMeans(const MethodInput& input, const v1::GlobalKMeansOptions& options,
                                                 Run& run);
absl::StatusOr<Findings> RunDcIncremental(const MethodInput& input, const v1::DcIncrementalOptions& options, Run& run);

// Runs `method` for `clusters`. If that is 0, a quick sweep chooses the number first, and the report has its curve.
absl::StatusOr<Findings> WithClustersChosen(const MethodInput& input, int clusters, Run& run,
                                            absl::FunctionRef<absl::StatusOr<CenterClustering>(int)> method);

}  // namespace akin
