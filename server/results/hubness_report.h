#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>

#include "akin/v1/result.pb.h"
#include "server/engine/hubness/hubness.h"

namespace akin {

// With 0 clusters, the report has no silhouettes.
absl::StatusOr<v1::HubnessReport> MakeHubnessReport(const Points& points, const Hubness& hubness,
                                                    std::span<const std::int32_t> labels, int clusters, Run& run);

}  // namespace akin
