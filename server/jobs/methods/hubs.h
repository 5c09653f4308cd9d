#pragma once

#include "akin/v1/methods.pb.h"
#include "server/engine/hubness/hub_clustering.h"
#include "server/jobs/method.h"

namespace akin {

absl::StatusOr<Findings> RunHubMethod(HubMethod method, const MethodInput& input, const v1::HubOptions& options,
                                      Run& run);

template <HubMethod kMethod>
absl::StatusOr<Findings> RunHubs(const MethodInput& input, const v1::HubOptions& options, Run& run) {
  return RunHubMethod(kMethod, input, options, run);
}

}  // namespace akin
