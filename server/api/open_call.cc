#include "server/api/open_call.h"

#include <absl/strings/ascii.h>
#include <grpc/grpc.h>

#include <algorithm>
#include <array>
#include <new>

#include "akin/v1/campaign.pb.h"
#include "proto/status/grpc.h"
#include "proto/status/macros.h"
#include "server/api/access/request_ids.h"
#include "server/api/telemetry/log.h"
#include "server/api/telemetry/meters.h"

namespace akin {
namespace {

bool AsksForQuestions(const google::protobuf::Message& request) {
  const auto* answers = google::protobuf::DynamicCastToGenerated<v1::SubmitAnswersRequest>(&request);
  return answers != nullptr ? answers->next_count() > 0
                            : request.GetDescriptor() == v1::NextQuestionsRequest::descriptor();
}

// Such as "jobs/12". Any other text is the caller's own, and stays out of the log.
bool IsResourceName(std::string_view text) {
  constexpr auto kCollections = std::to_array<std::string_view>({"campaigns", "datasets", "jobs", "results", "tokens"});
  const size_t slash = text.find('/');
  return slash != std::string_view::npos && text.size() < 32 &&
         std::ranges::count(kCollections, text.substr(0, slash)) > 0 &&
         std::ranges::all_of(text.substr(slash + 1), absl::ascii_isdigit);
}

// The server's own troubles. The messages of other errors may quote cells.
bool IsServersFault(const absl::Status& status) { return absl::IsInternal(status) || absl::IsDataLoss(status); }

spdlog::level::level_enum LevelOf(const absl::Status& status, bool audited) {
  if (IsServersFault(status)) return spdlog::level::err;
  if (absl::IsResourceExhausted(status)) return spdlog::level::warn;
  return status.ok() && !audited ? spdlog::level::debug : spdlog::level::info;
}

}  // namespace

OpenCall::OpenCall(Gate& gate, grpc::ServerContextBase* context, const google::protobuf::Descriptor* request,
                   Shape shape)
    : Call{.deadline = context->deadline(), .cancelled = [this] { return caller_gone_.Holds(); }},
      gate_(gate),
      context_(context),
      caller_gone_([context] { return context->IsCancelled(); }),
      shape_(shape),
      method_(FindRuledMethod(request, shape.streams_requests)) {
  refusal_ = Try([&] { return Enter(); });
}

absl::Status OpenCall::Enter() {
  ASSIGN_OR_RETURN(caller_, gate_.Identify(*context_));
  caller = caller_->token().name();
  if (method_ == nullptr) return absl::PermissionDeniedError("This call has no access rule, so nobody may make it.");
  RETURN_IF_ERROR(method_->rule.Allows(caller_->token().role(), method_->name));
  if (caller_->is_annotator()) view_.emplace(caller_->token(), gate_.catalog());
  return gate_.Enter(*this);
}

absl::Status OpenCall::Admit(google::protobuf::Message& request) {
  RETURN_IF_ERROR(Refusal());
  NoteResource(request);
  asks_for_questions_ = AsksForQuestions(request);
  ScopeRequestId(*caller_, request);
  if (view_) refusal_ = view_->Admit(method_->rule.subject, request);
  return refusal_;
}

absl::Status OpenCall::Screen(google::protobuf::Message& response) {
  if (resource_.empty()) NoteResource(response);
  return view_ ? view_->Screen(response) : absl::OkStatus();
}

void OpenCall::NoteResource(const google::protobuf::Message& message) {
  const google::protobuf::FieldDescriptor* first = message.GetDescriptor()->FindFieldByNumber(1);
  if (first == nullptr || first->is_repeated()) return;
  if (first->type() == google::protobuf::FieldDescriptor::TYPE_MESSAGE) {
    return NoteResource(message.GetReflection()->GetMessage(message, first));
  }
  if (first->type() != google::protobuf::FieldDescriptor::TYPE_STRING) return;
  std::string text = message.GetReflection()->GetString(message, first);
  if (IsResourceName(text)) resource_ = std::move(text);
}

absl::Status OpenCall::Try(absl::FunctionRef<absl::Status()> logic) {
  try {
    return logic();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("The call needs more memory than the server has.");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

grpc::Status OpenCall::Run(absl::FunctionRef<absl::Status()> logic) {
  absl::Status status = Refusal();
  if (status.ok()) status = Try(logic);
  // To the logic, a stream that is refused midway merely looks cut short.
  if (!status.ok() && shape_.is_stream && !Refusal().ok()) status = Refusal();
  Record(status);
  return ToGrpc(status);
}

void OpenCall::Record(const absl::Status& status) const {
  static const RuledMethod unruled{.name = "unknown"};
  const RuledMethod& method = method_ != nullptr ? *method_ : unruled;
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (Meters* meters = gate_.meters()) {
    meters->RecordCall(method.name, status.code(), seconds);
    if (asks_for_questions_ && status.ok()) meters->RecordNextQuestion(seconds);
  }
  const spdlog::level::level_enum level = LevelOf(status, method.audited);
  if (!IsLogged(level)) return;
  const bool is_safe = IsServersFault(status) || absl::IsResourceExhausted(status) || absl::IsUnauthenticated(status);
  const std::string peer = context_->peer();
  const auto agent = context_->client_metadata().find("user-agent");
  const bool is_http = peer.starts_with("unix:") && agent != context_->client_metadata().end() &&
                       agent->second.starts_with(kGatewayAgent);
  LogEvent(level, "Call",
           {{"method", method.name},
            {"code", absl::StatusCodeToString(status.code())},
            {"seconds", seconds},
            {"resource", resource_},
            {"caller", caller},
            {"peer", is_http ? "http" : peer},
            {"error", is_safe ? std::string(status.message()) : ""}});
}

absl::Status OpenCall::Rest() {
  // In this order, either the gate sees that the stream is idle, or the stream that the gate is closed.
  idle_ = true;
  return gate_.CheckOpen();
}

void OpenCall::Wake() {
  idle_ = false;
  start_ = std::chrono::steady_clock::now();
}

bool OpenCall::AwaitCaller(absl::FunctionRef<bool()> transfer) {
  awaits_caller_since_ = std::chrono::steady_clock::now();
  const bool done = transfer();
  awaits_caller_since_ = std::chrono::steady_clock::time_point::max();
  return done;
}

void CancelWithStatus(grpc_call* call, const absl::Status& status) {
  grpc_call_cancel_with_status(call, static_cast<grpc_status_code>(status.code()),
                               std::string(status.message()).c_str(), nullptr);
}

}  // namespace akin
