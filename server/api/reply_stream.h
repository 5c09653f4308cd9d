#pragma once

#include <grpcpp/support/server_callback.h>

#include <functional>

#include "proto/status/grpc.h"
#include "server/api/serve.h"
#include "server/common/task_queue.h"

namespace akin {

// A long-lived stream with one response to each request. It holds a thread only while it works on one. Each request
// is judged, counted and logged like a call of its own.
template <typename Request, typename Response>
class ReplyStream final : public grpc::ServerBidiReactor<Request, Response> {
 public:
  using Logic = std::function<absl::StatusOr<Response>(const Call&, Request&)>;

  // Deletes itself when the stream is done.
  ReplyStream(Gate& gate, grpc::CallbackServerContext* context, TaskQueue& workers, Logic logic)
      : call_(gate, context, Request::descriptor(), {.streams_requests = true, .is_stream = true}),
        workers_(workers),
        logic_(std::move(logic)) {
    AwaitRequest();
  }

  void OnReadDone(bool ok) override {
    if (!ok) return this->Finish(grpc::Status::OK);
    call_.Wake();
    workers_.Add([this] {
      const grpc::Status status = call_.Run([&]() -> absl::Status {
        RETURN_IF_ERROR(call_.Admit(request_));
        return serving::Respond(call_, logic_(call_, request_), &response_);
      });
      request_ = Request();  // An idle stream keeps no large message.
      status.ok() ? this->StartWrite(&response_) : this->Finish(status);
    });
  }

  void OnWriteDone(bool ok) override {
    response_ = Response();
    ok ? AwaitRequest() : this->Finish(grpc::Status::CANCELLED);
  }

  void OnDone() override { delete this; }

 private:
  void AwaitRequest() {
    absl::Status status = call_.Refusal();
    if (status.ok()) status = call_.Rest();
    if (status.ok()) return this->StartRead(&request_);
    call_.Record(status);
    this->Finish(ToGrpc(status));
  }

  OpenCall call_;
  TaskQueue& workers_;
  Logic logic_;
  Request request_;
  Response response_;
};

}  // namespace akin
