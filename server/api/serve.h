#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <grpcpp/server_context.h>

#include <utility>

#include "proto/status/macros.h"
#include "server/common/call.h"

namespace akin {

// Runs the logic of one call, and turns its outcome, or an exception, into a gRPC status.
grpc::Status Serve(grpc::ServerContextBase* context, absl::FunctionRef<absl::Status(const Call&)> logic);

// The same for logic that returns a StatusOr of the response.
template <typename Response, typename Logic>
grpc::Status Serve(grpc::ServerContextBase* context, Response* response, const Logic& logic) {
  return Serve(context, [&](const Call& call) -> absl::Status {
    ASSIGN_OR_RETURN(*response, logic(call));
    return absl::OkStatus();
  });
}

// A Sender that writes to a gRPC stream.
template <typename Stream>
auto WritingTo(Stream* stream) {
  return [stream](const auto& message) {
    return stream->Write(message) ? absl::OkStatus() : absl::CancelledError("The caller has gone.");
  };
}

// A Receiver that reads from a gRPC stream.
template <typename Stream>
auto ReadingFrom(Stream* stream) {
  return [stream](auto& message) { return stream->Read(&message); };
}

}  // namespace akin
