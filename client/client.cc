#include "client/client.h"

#include <fmt/core.h>
#include <grpcpp/channel.h>

#include "client/internal/credentials.h"
#include "proto/grpc_lifetime.h"
#include "proto/status/macros.h"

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

// A failed handshake looks like no server at all.
std::string_view TlsAdvice(const TlsOptions& tls) {
  if (!tls.IsOn()) return "If it uses TLS, pass --tls or --tls-ca.";
  return "It must use TLS, with a certificate for this host that --tls-ca or the system trusts, and it may want yours "
         "in --tls-cert.";
}

}  // namespace

absl::StatusOr<Client> Client::Connect(const std::string& address, const ConnectionOptions& options) {
  if (address.starts_with("http://") || address.starts_with("https://")) {
    return absl::InvalidArgumentError(
        fmt::format("{} is a web address. Give the HOST:PORT of gRPC, whose port is 7450 by default.", address));
  }
  KeepGrpcUntilExit();
  ASSIGN_OR_RETURN(auto channel, internal::MakeChannel(address, options, ChannelArgumentsFor(address)));
  if (!BecomesReady(*channel)) {
    return absl::UnavailableError(
        fmt::format("No server answers at {}. Check the address, and that akin-server runs there. {}", address,
                    TlsAdvice(options.tls)));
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
