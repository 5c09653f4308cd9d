#pragma once

#include <optional>

#include "server/api/http/exchange.h"

namespace akin::http {

// A file of the page, or the OpenAPI description, if the request asks for one. They hold no data, and need no token.
std::optional<Response> ServeStaticFile(const Request& request);

}  // namespace akin::http
