#pragma once

// How every call is made: with the connection's deadline and stop token, and again if the server goes away.

#include <absl/status/statusor.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/support/sync_stream.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "client/connection.h"
#include "proto/status/grpc.h"
#include "proto/status/macros.h"

namespace akin::client::internal {

// The connection for a call whose time grows with the data.
inline Connection Unhurried(Connection connection) {
  connection.options.call_timeout = absl::InfiniteDuration();
  return connection;
}

// The context of one try of a call.
class Attempt {
 public:
  explicit Attempt(const Connection& connection) : on_stop_(connection.stop, Canceller{&context_}) {
    const absl::Time deadline = std::min(connection.deadline, absl::Now() + connection.options.call_timeout);
    if (deadline != absl::InfiniteFuture()) context_.set_deadline(absl::ToChronoTime(deadline));
  }

  grpc::ClientContext* context() { return &context_; }

 private:
  struct Canceller {
    grpc::ClientContext* context;
    void operator()() const { context->TryCancel(); }
  };

  grpc::ClientContext context_;
  std::stop_callback<Canceller> on_stop_;
};

// Decides whether a failed call is tried again, and waits until it is worth trying.
class Retries {
 public:
  explicit Retries(const Connection& connection) : connection_(connection) {}

  // Repeats `attempt` while the server is unavailable. A stop or the deadline is reported by the try that meets it.
  template <typename Function>
  absl::Status Run(Function attempt) {
    while (true) {
      absl::Status status = attempt();
      if (!absl::IsUnavailable(status)) return status;
      if (connection_.stop.stop_requested()) return absl::CancelledError("The call was stopped.");
      if (absl::Now() >= connection_.deadline) return absl::DeadlineExceededError(status.message());
      outage_start_ = std::min(outage_start_, absl::Now());
      if (absl::Now() - outage_start_ >= connection_.options.retry_window) {
        return absl::UnavailableError("Lost the connection to the server: " + std::string(status.message()));
      }
      Pause();
    }
  }

  // Says that the call has made headway, so that the next outage gets a whole window.
  void Reset() { outage_start_ = absl::InfiniteFuture(); }

 private:
  // A channel reconnects only while some thread waits on it.
  void Pause() const {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const absl::Time until = std::min(connection_.deadline, absl::Now() + absl::Milliseconds(200));
    connection_.channel->WaitForConnected(absl::ToChronoTime(until));
  }

  const Connection& connection_;
  absl::Time outage_start_ = absl::InfiniteFuture();
};

template <typename Stub, typename Request, typename Response>
using UnaryMethod = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> Call(const Connection& connection, UnaryMethod<Stub, Request, Response> method,
                              const Request& request) {
  Stub stub(connection.channel);
  Response response;
  RETURN_IF_ERROR(Retries(connection).Run([&] {
    return FromGrpc((stub.*method)(Attempt(connection).context(), request, &response));
  }));
  return response;
}

// A deletion has no request id: if a repeat finds nothing, the first try did the work.
template <typename Stub, typename Request, typename Response>
absl::Status CallDelete(const Connection& connection, UnaryMethod<Stub, Request, Response> method,
                        const Request& request) {
  Stub stub(connection.channel);
  Response response;
  int tries = 0;
  const absl::Status status = Retries(connection).Run([&] {
    ++tries;
    return FromGrpc((stub.*method)(Attempt(connection).context(), request, &response));
  });
  return absl::IsNotFound(status) && tries > 1 ? absl::OkStatus() : status;
}

template <typename Stub, typename Request, typename Response, typename Visit>
absl::Status ForEachPage(const Connection& connection, UnaryMethod<Stub, Request, Response> method, Request request,
                         Visit visit) {
  do {
    ASSIGN_OR_RETURN(Response page, Call(connection, method, request));
    request.set_page_token(page.next_page_token());
    RETURN_IF_ERROR(visit(page));
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

// The `items` of every page.
template <typename Stub, typename Request, typename Response, typename Item>
absl::StatusOr<std::vector<Item>> ListAll(const Connection& connection, UnaryMethod<Stub, Request, Response> method,
                                          google::protobuf::RepeatedPtrField<Item>* (Response::*items)(),
                                          Request request = {}) {
  std::vector<Item> all;
  RETURN_IF_ERROR(ForEachPage(connection, method, std::move(request), [&](Response& page) {
    std::ranges::move(*(page.*items)(), std::back_inserter(all));
    return absl::OkStatus();
  }));
  return all;
}

// Ends a stream that this side gives up on.
template <typename Stream>
absl::Status Abandon(Attempt& attempt, Stream& stream, absl::Status reason) {
  attempt.context()->TryCancel();
  stream.Finish();
  return reason;
}

// Passes `visit` the rest of a stream's messages, and returns how the stream ended.
template <typename Message, typename Stream, typename Visit>
absl::Status Drain(Attempt& attempt, Stream& stream, Visit visit) {
  for (Message message; stream.Read(&message);) {
    if (absl::Status status = visit(message); !status.ok()) return Abandon(attempt, stream, std::move(status));
  }
  return FromGrpc(stream.Finish());
}

// One try of a call that the server answers with a stream.
template <typename Stub, typename Request, typename Message, typename Visit>
absl::Status ReadStream(const Connection& connection,
                        std::unique_ptr<grpc::ClientReader<Message>> (Stub::*method)(grpc::ClientContext*,
                                                                                     const Request&),
                        const Request& request, Visit visit) {
  Stub stub(connection.channel);
  Attempt attempt(Unhurried(connection));
  return Drain<Message>(attempt, *(stub.*method)(attempt.context(), request), visit);
}

// A stream with one response to each request. It is opened when needed, so that it outlives errors and restarts.
template <typename Stub, typename Request, typename Response>
class Conversation {
 public:
  using Stream = grpc::ClientReaderWriter<Request, Response>;
  using Method = std::unique_ptr<Stream> (Stub::*)(grpc::ClientContext*);

  Conversation(const Connection& connection, Method method)
      : connection_(Unhurried(connection)), stub_(connection.channel), method_(method) {}
  ~Conversation() {
    if (stream_) Abandon(*attempt_, *stream_, absl::OkStatus()).IgnoreError();
  }

  absl::StatusOr<Response> Exchange(const Request& request) {
    Response response;
    RETURN_IF_ERROR(Retries(connection_).Run([&] { return TryExchange(request, response); }));
    return response;
  }

 private:
  absl::Status TryExchange(const Request& request, Response& response) {
    if (!stream_) {
      attempt_ = std::make_unique<Attempt>(connection_);
      stream_ = (stub_.*method_)(attempt_->context());
    }
    if (stream_->Write(request) && stream_->Read(&response)) return absl::OkStatus();
    const absl::Status status = FromGrpc(stream_->Finish());
    stream_.reset();
    return status.ok() ? absl::UnavailableError("the server ended the stream") : status;
  }

  Connection connection_;
  Stub stub_;
  Method method_;
  std::unique_ptr<Attempt> attempt_;
  std::unique_ptr<Stream> stream_;
};

template <typename Request>
Request Named(const std::string& name) {
  Request request;
  request.set_name(name);
  return request;
}

template <typename Request>
Request Under(const std::string& parent) {
  Request request;
  request.set_parent(parent);
  return request;
}

inline std::string OrNewRequestId(const std::string& request_id) {
  return request_id.empty() ? NewRequestId() : request_id;
}

}  // namespace akin::client::internal
