#include "server/api/gate.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <grpc/grpc.h>
#include <grpcpp/server_context.h>

#include <vector>

#include "server/api/open_call.h"
#include "server/common/ticker.h"

namespace akin {
namespace {

std::shared_ptr<const Caller> TokenlessAdministrator() {
  v1::Token token;
  token.set_role(v1::Token::ROLE_ADMINISTRATOR);
  return std::make_shared<Caller>(std::move(token));
}

}  // namespace

Gate::Gate(const Tokens& tokens, const Catalog& catalog, Meters* meters, GateOptions options)
    : tokens_(tokens),
      catalog_(catalog),
      meters_(meters),
      options_(options),
      administrator_(TokenlessAdministrator()),
      watchdog_(StartTicker(options.stall_time / 10, [this] { EndStalledTransfers(); })) {}

Gate::Load Gate::load() const {
  const std::lock_guard lock(mutex_);
  return load_;
}

absl::StatusOr<std::shared_ptr<const Caller>> Gate::Identify(const grpc::ServerContextBase& context) const {
  const auto [first, last] = context.client_metadata().equal_range("authorization");
  if (first == last) {
    if (!options_.require_tokens || context.peer().starts_with("unix:")) return administrator_;
    return absl::UnauthenticatedError(
        R"(This server needs a token. Pass --token-file, set AKIN_TOKEN, or send "authorization: Bearer TOKEN".)");
  }
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view header(first->second.data(), first->second.size());
  if (std::next(first) != last || !absl::StartsWithIgnoreCase(header, kScheme)) {
    return absl::UnauthenticatedError(R"(Send the token once, as "authorization: Bearer TOKEN".)");
  }
  const absl::string_view secret = absl::StripAsciiWhitespace(header.substr(kScheme.size()));
  return tokens_.Authenticate({secret.data(), secret.size()});
}

absl::Status Gate::Enter(const OpenCall& call) {
  const auto too_many = [](std::string_view whose, int limit, std::string_view what) {
    return absl::ResourceExhaustedError(
        fmt::format("{} has {} {} open, which is its limit. Close some, or try again later.", whose, limit, what));
  };
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(CheckOpen());
  if (call.shape().is_stream && load_.streams >= options_.max_streams) {
    return too_many("The server", options_.max_streams, "streams");
  }
  // However many annotators there are, services have room.
  const int max_transfers = call.who().is_annotator() ? kMaxTransfers / 2 : kMaxTransfers;
  if (call.shape().is_transfer && load_.transfers >= max_transfers) {
    return too_many("The server", max_transfers, "uploads and downloads");
  }
  if (call.who().is_annotator() && calls_of_annotators_[&call.who()] >= kMaxCallsOfAnnotator) {
    return too_many("This annotator's token", kMaxCallsOfAnnotator, "calls");
  }
  open_.insert(&call);
  Count(call, +1);
  return absl::OkStatus();
}

void Gate::Leave(const OpenCall& call) {
  const std::lock_guard lock(mutex_);
  if (open_.erase(&call) > 0) Count(call, -1);
  if (open_.empty()) emptied_.notify_all();
}

void Gate::Count(const OpenCall& call, int change) {
  load_.calls += change;
  if (call.shape().is_stream) load_.streams += change;
  if (call.shape().is_transfer) load_.transfers += change;
  if (!call.who().is_annotator()) return;
  calls_of_annotators_[&call.who()] += change;
  if (calls_of_annotators_[&call.who()] == 0) calls_of_annotators_.erase(&call.who());
}

void Gate::EndRevokedStreams() {
  EndCalls([](const OpenCall& call) { return call.shape().is_stream ? call.who().Check() : absl::OkStatus(); });
}

void Gate::EndStalledTransfers() {
  // UNAVAILABLE, so that a client that was only suspended resumes.
  const absl::Status stalled = absl::UnavailableError(
      fmt::format("The server waited {} seconds for the caller to send or take a message. Repeat the call.",
                  std::chrono::duration<double>(options_.stall_time).count()));
  const auto too_early = std::chrono::steady_clock::now() - options_.stall_time;
  EndCalls([&](const OpenCall& call) { return call.awaits_caller_since() < too_early ? stalled : absl::OkStatus(); });
}

void Gate::Close() {
  closed_ = true;
  EndCalls([&](const OpenCall& call) { return call.is_idle() ? CheckOpen() : absl::OkStatus(); });
}

absl::Status Gate::CheckOpen() const {
  return closed_ ? absl::UnavailableError("The server is stopping. Repeat the call once it is back.")
                 : absl::OkStatus();
}

int Gate::Drain(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  emptied_.wait_until(lock, deadline, [&] { return open_.empty(); });
  const int unfinished = load_.calls;
  lock.unlock();
  EndCalls([&](const OpenCall&) { return CheckOpen(); });
  return unfinished;
}

void Gate::EndCalls(absl::FunctionRef<absl::Status(const OpenCall&)> cause) {
  // Cancelling can run a stream's callbacks, so it happens outside the lock, on a reference of its own.
  std::vector<std::pair<grpc_call*, absl::Status>> endings;
  std::unique_lock lock(mutex_);
  for (const OpenCall* call : open_) {
    const absl::Status status = cause(*call);
    if (!status.ok()) grpc_call_ref(endings.emplace_back(call->context().c_call(), status).first);
  }
  lock.unlock();
  for (const auto& [call, status] : endings) {
    CancelWithStatus(call, status);
    grpc_call_unref(call);
  }
}

}  // namespace akin
