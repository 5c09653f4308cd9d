#pragma once

#include <absl/status/status.h>

#include "server/api/http/exchange.h"
#include "server/api/http/route.h"
#include "server/api/http/rpc.h"

namespace akin::http {

// Writes the call's messages, as the path, the query and the body give them, and ends its writes. A body of JSON, or a
// line of one, that is past 16 MiB gets OUT_OF_RANGE.
absl::Status WriteRequests(const Route& route, const Pairs& path_values, const Request& request, Rpc& rpc);

// The message that the query and the path give. The path has the last word.
absl::StatusOr<std::string> AddressedMessage(const Route& route, const Pairs& path_values, const Request& request);

}  // namespace akin::http
