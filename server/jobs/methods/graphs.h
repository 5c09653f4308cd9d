#pragma once

#include "akin/v1/methods.pb.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunSpectral(const MethodInput& input, const v1::SpectralOptions& options, Run& run);
absl::StatusOr<Findings> RunConsensus(const MethodInput& input, const v1::ConsensusOptions& options, Run& run);

}  // namespace akin
