#include "client/client.h"

#include <fmt/core.h>
#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>

#include "proto/grpc_lifetime.h"

namespace akin::client {
namespace {

constexpr auto kConnectTimeout = std::chrono::seconds(10);

bool IsLoopback(std::string_view address) {
  return address.starts_with("localhost:") || address.starts_with("127.") || address.starts_with("[::1]:");
}

grpc::ChannelArguments ChannelArgumentsFor(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);  // A watch can be quiet for long.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
  // Otherwise a new client inherits the backoff of another that failed to reach the same address.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Calls are repeated above gRPC, which need not keep copies of their messages.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetMaxReceiveMessageSize(64 << 20);
  return arguments;
}

bool BecomesReady(grpc::Channel& channel) {
  const auto deadline = std::chrono::system_clock::now() + kConnectTimeout;
  while (true) {
    const grpc_connectivity_state state = channel.GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return true;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !channel.WaitForStateChange(state, deadline)) return false;
  }
}

}  // namespace

absl::StatusOr<Client> Client::Connect(const std::string& address, const ConnectionOptions& options) {
  KeepGrpcUntilExit();
  auto channel = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), ChannelArgumentsFor(address));
  if (!BecomesReady(*channel)) {
    return absl::UnavailableError(
        fmt::format("No server answers at {}. Check the address, and that akin-server runs there.", address));
  }
  return Client(Connection{.channel = std::move(channel), .options = options});
}

Client Client::WithDeadline(absl::Time deadline) const {
  Client copy = *this;
  copy.connection_.deadline = deadline;
  return copy;
}

Client Client::WithStop(std::stop_token stop) const {
  Client copy = *this;
  copy.connection_.stop = std::move(stop);
  return copy;
}

}  // namespace akin::client
