#pragma once

#include "akin/v1/methods.pb.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunAdr(const MethodInput& input, const v1::AdrOptions& options, Run& run);
absl::StatusOr<Findings> RunLdaKMeans(const MethodInput& input, const v1::DiscriminantOptions& options, Run& run);
absl::StatusOr<Findings> RunDca(const MethodInput& input, const v1::DiscriminantOptions& options, Run& run);
absl::StatusOr<Findings> RunDisKMeans(const MethodInput& input, const v1::DisKMeansOptions& options, Run& run);
absl::StatusOr<Findings> RunAsi(const MethodInput& input, const v1::AsiOptions& options, Run& run);
absl::StatusOr<Findings> RunEmbedded(const MethodInput& input, const v1::EmbeddedOptions& options, Run& run);

}  // namespace akin
