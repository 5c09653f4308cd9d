#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/api/http/gateway.h"
#include "server/api/http/listener.h"

namespace grpc {
class ServerBuilder;
class ServerCredentials;
}  // namespace grpc

namespace akin {

class Gate;

// Returns INVALID_ARGUMENT, naming `flag`, unless the address is HOST:PORT or empty.
absl::Status CheckListenAddress(std::string_view flag, const std::string& address);
// Whether other machines may reach a checked address.
bool IsBeyondLoopback(const std::string& address);
// The address with the port that it was given in place of 0.
std::string WithPort(const std::string& address, int port);

// The error for an address that cannot be bound.
absl::Status CannotListen(std::string_view flag, const std::string& address);

// Plain text without a certificate. Otherwise the files are checked, and read again whenever they change.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFrom(const http::TlsFiles& tls);

// Serves what `report` returns as GET /metrics, on a checked address.
absl::StatusOr<std::unique_ptr<http::Listener>> ServeMetricsPage(const std::string& address,
                                                                 std::function<std::string()> report);

// Guards the services that come with gRPC, whose handlers know nothing of the gate: health is open, and the rest
// follows the rule for reflection. With a null gate, only health is served.
void GuardBuiltInServices(const Gate* gate, grpc::ServerBuilder& builder);

}  // namespace akin
