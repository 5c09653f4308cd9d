#pragma once

#include <string_view>
#include <vector>

#include "server/jobs/method.h"

namespace akin {

// The answers that hold in "campaigns/ID", or the pairs that "datasets/ID" lists as ExportConstraints writes them.
absl::StatusOr<std::vector<Answer>> ReadConstraints(const MethodInput& input, std::string_view source);

}  // namespace akin
