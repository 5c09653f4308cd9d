#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <google/protobuf/message.h>
#include <grpcpp/server_context.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "server/api/access/annotator_view.h"
#include "server/api/access/rules.h"
#include "server/api/gate.h"
#include "server/common/call.h"
#include "server/common/slow_check.h"

namespace akin {

// How the server's own HTTP gateway names itself, for the log.
inline constexpr char kGatewayAgent[] = "akin-http";

// One gRPC call, from the check of its token to its line in the log. One thread uses it at a time.
class OpenCall : public Call {
 public:
  struct Shape {
    bool streams_requests = false;
    bool is_stream = false;
    // A stream that holds a thread for as long as it is open.
    bool is_transfer = false;
  };

  // The type of the request says which method is called, and so which rule holds.
  OpenCall(Gate& gate, grpc::ServerContextBase* context, const google::protobuf::Descriptor* request, Shape shape);
  OpenCall(const OpenCall&) = delete;
  OpenCall& operator=(const OpenCall&) = delete;
  ~OpenCall() { gate_.Leave(*this); }

  // Why the call may not go on, if it may not.
  absl::Status Refusal() const { return refusal_.ok() ? caller_->Check() : refusal_; }
  // Only for a call that was not refused at once.
  const Caller& who() const { return *caller_; }
  Shape shape() const { return shape_; }
  grpc::ServerContextBase& context() const { return *context_; }

  // Pass each request through Admit, which may change it, and each response through Screen.
  absl::Status Admit(google::protobuf::Message& request);
  absl::Status Screen(google::protobuf::Message& response);

  // Runs `logic` unless the call is refused, and records and returns its outcome, or that of an exception.
  grpc::Status Run(absl::FunctionRef<absl::Status()> logic);
  // Counts and logs an outcome, with the time since the call began or last woke.
  void Record(const absl::Status& status) const;

  // Says that a stream waits for its next request, and so may be ended. Returns UNAVAILABLE if it has to end now.
  absl::Status Rest();
  void Wake();
  bool is_idle() const { return idle_; }

  // Returns the outcome of a transfer's blocking read or write, which the gate ends if it takes too long.
  bool AwaitCaller(absl::FunctionRef<bool()> transfer);
  // The end of time, unless AwaitCaller is under way.
  std::chrono::steady_clock::time_point awaits_caller_since() const { return awaits_caller_since_; }

 private:
  absl::Status Enter();
  absl::Status Try(absl::FunctionRef<absl::Status()> logic);
  void NoteResource(const google::protobuf::Message& message);

  Gate& gate_;
  grpc::ServerContextBase* const context_;
  SlowCheck caller_gone_;  // gRPC polls its sockets to tell.
  const Shape shape_;
  const RuledMethod* const method_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::shared_ptr<const Caller> caller_;
  std::optional<AnnotatorView> view_;
  absl::Status refusal_;
  std::string resource_;
  bool asks_for_questions_ = false;
  std::atomic<bool> idle_ = false;
  std::atomic<std::chrono::steady_clock::time_point> awaits_caller_since_ =
      std::chrono::steady_clock::time_point::max();
};

// Ends a call from any thread. Unlike with TryCancel, the caller learns why.
void CancelWithStatus(grpc_call* call, const absl::Status& status);

}  // namespace akin
