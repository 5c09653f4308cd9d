#pragma once

#include <memory>

#include "server/api/http/exchange.h"

namespace grpc {
class Channel;
}

namespace akin::http {

// Makes the call that the request's route names, with the request's token, and responds with its outcome.
Response ServeCall(const std::shared_ptr<grpc::Channel>& channel, const Request& request, bool require_token);

}  // namespace akin::http
