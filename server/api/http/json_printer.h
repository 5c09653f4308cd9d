#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "server/api/http/schema.h"

namespace akin::http {

// Protobuf's JSON mapping, with the fields that have their default values too: row 0 and cluster 0 are as real as any
// other. Protobuf 3.21's own printer takes ten times as long over a list of numbers.
absl::StatusOr<std::string> BinaryToJson(const Descriptor& type, const std::string& binary);

}  // namespace akin::http
