#pragma once

// Each Serve runs the logic of one call that the gate lets through, and turns its outcome into a gRPC status. The logic
// takes the OpenCall, then a Receiver if the requests are streamed, then a Sender if the responses are.

#include <absl/status/statusor.h>
#include <grpcpp/support/sync_stream.h>

#include <type_traits>

#include "proto/status/macros.h"
#include "server/api/open_call.h"

namespace akin {
namespace serving {

// The request belongs to this call alone. Narrowing it in place leaves the logic no other version to use by mistake.
inline absl::Status Admit(OpenCall& call, const google::protobuf::Message* request) {
  return call.Admit(const_cast<google::protobuf::Message&>(*request));
}

// `outcome` is a StatusOr of the response, or a Status if that is empty.
template <typename Outcome, typename Response>
absl::Status Respond(OpenCall& call, Outcome outcome, Response* response) {
  if constexpr (std::is_same_v<Outcome, absl::Status>) {
    return outcome;
  } else {
    ASSIGN_OR_RETURN(*response, std::move(outcome));
    return call.Screen(*response);
  }
}

template <typename Response, typename Stream>
auto WritingTo(OpenCall& call, Stream* stream) {
  const auto write = [&call, stream](const Response& response) {
    const bool written = call.AwaitCaller([&] { return stream->Write(response); });
    return written ? absl::OkStatus() : absl::CancelledError("The caller has gone.");
  };
  return [&call, write](const Response& response) -> absl::Status {
    RETURN_IF_ERROR(call.Refusal());
    if (!call.who().is_annotator()) return write(response);
    Response screened = response;
    RETURN_IF_ERROR(call.Screen(screened));
    return write(screened);
  };
}

template <typename Request, typename Stream>
auto ReadingFrom(OpenCall& call, Stream* stream) {
  return [&call, stream](Request& request) {
    return call.AwaitCaller([&] { return stream->Read(&request); }) && call.Admit(request).ok();
  };
}

}  // namespace serving

template <typename Request, typename Response, typename Logic>
grpc::Status Serve(Gate& gate, grpc::ServerContext* context, const Request* request, Response* response,
                   const Logic& logic) {
  OpenCall call(gate, context, Request::descriptor(), {});
  return call.Run([&]() -> absl::Status {
    RETURN_IF_ERROR(serving::Admit(call, request));
    return serving::Respond(call, logic(call), response);
  });
}

template <typename Request, typename Response, typename Logic>
grpc::Status Serve(Gate& gate, grpc::ServerContext* context, const Request* request,
                   grpc::ServerWriter<Response>* writer, const Logic& logic) {
  OpenCall call(gate, context, Request::descriptor(), {.is_stream = true, .is_transfer = true});
  return call.Run([&]() -> absl::Status {
    RETURN_IF_ERROR(serving::Admit(call, request));
    return logic(call, serving::WritingTo<Response>(call, writer));
  });
}

template <typename Request, typename Response, typename Logic>
grpc::Status Serve(Gate& gate, grpc::ServerContext* context, grpc::ServerReader<Request>* reader, Response* response,
                   const Logic& logic) {
  OpenCall call(gate, context, Request::descriptor(),
                {.streams_requests = true, .is_stream = true, .is_transfer = true});
  return call.Run(
      [&] { return serving::Respond(call, logic(call, serving::ReadingFrom<Request>(call, reader)), response); });
}

template <typename Request, typename Response, typename Logic>
grpc::Status Serve(Gate& gate, grpc::ServerContext* context, grpc::ServerReaderWriter<Response, Request>* stream,
                   const Logic& logic) {
  OpenCall call(gate, context, Request::descriptor(),
                {.streams_requests = true, .is_stream = true, .is_transfer = true});
  return call.Run([&] {
    return logic(call, serving::ReadingFrom<Request>(call, stream), serving::WritingTo<Response>(call, stream));
  });
}

}  // namespace akin
