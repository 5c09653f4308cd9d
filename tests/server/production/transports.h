#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "tests/support/server_process.h"

namespace akin {

// What became of a call, in terms that every transport has.
struct Reception {
  enum Kind : std::uint8_t {
    kServed,
    kFaultedByLogic,  // It got past access control, and the request was wrong.
    kUnauthenticated,
    kDenied,
    kBroken,
  };

  Kind kind = kBroken;
  // Every byte of the replies and of the error.
  std::string seen;
};

// Makes any call with one request and a token's secret, which may be empty. Returns nothing if it has no such call.
using Transport =
    std::function<std::optional<Reception>(const google::protobuf::MethodDescriptor& method,
                                           const google::protobuf::Message& request, const std::string& secret)>;

Transport GrpcTransport(const ServerProcess& server);
Transport HttpTransport(const ServerProcess& server);

// Any gRPC call with one request. `path` is "/package.Service/Method".
Reception CallOverGrpc(const std::string& address, const std::string& path, const google::protobuf::Message& request,
                       const std::string& secret);

}  // namespace akin
