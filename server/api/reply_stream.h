#pragma once

#include <grpcpp/support/server_callback.h>

#include <functional>

#include "server/api/serve.h"
#include "server/common/task_queue.h"

namespace akin {

// A long-lived stream with one response to each request. It holds a thread only while it works on one.
template <typename Request, typename Response>
class ReplyStream final : public grpc::ServerBidiReactor<Request, Response> {
 public:
  using Logic = std::function<absl::StatusOr<Response>(const Call&, Request&)>;

  // Deletes itself when the stream is done.
  ReplyStream(grpc::CallbackServerContext* context, TaskQueue& workers, Logic logic)
      : context_(context), workers_(workers), logic_(std::move(logic)) {
    this->StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return this->Finish(grpc::Status::OK);
    workers_.Add([this] {
      const grpc::Status status = Serve(context_, &response_, [&](const Call& call) { return logic_(call, request_); });
      status.ok() ? this->StartWrite(&response_) : this->Finish(status);
    });
  }

  void OnWriteDone(bool ok) override { ok ? this->StartRead(&request_) : this->Finish(grpc::Status::CANCELLED); }

  void OnDone() override { delete this; }

 private:
  grpc::CallbackServerContext* context_;
  TaskQueue& workers_;
  Logic logic_;
  Request request_;
  Response response_;
};

}  // namespace akin
