#include "server/api/listeners.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fmt/core.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <algorithm>

#include "server/api/http/authority.h"
#include "server/api/http/tls_context.h"
#include "server/api/open_call.h"

namespace akin {
namespace {

std::string HostOf(const std::string& address) { return address.substr(0, address.rfind(':')); }

class BuiltInGuard final : public grpc::experimental::Interceptor {
 public:
  BuiltInGuard(const Gate* gate, grpc::ServerContextBase* context) : gate_(gate), context_(context) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(grpc::experimental::InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
      if (const absl::Status status = Judge(); !status.ok()) CancelWithStatus(context_->c_call(), status);
    }
    batch->Proceed();
  }

 private:
  absl::Status Judge() const {
    if (gate_ == nullptr) return absl::UnimplementedError("This port answers health checks only.");
    ASSIGN_OR_RETURN(const auto caller, gate_->Identify(*context_));
    return ReflectionRule().Allows(caller->token().role(), "reflection");
  }

  const Gate* gate_;
  grpc::ServerContextBase* context_;
};

class BuiltInGuards final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit BuiltInGuards(const Gate* gate) : gate_(gate) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(grpc::experimental::ServerRpcInfo* call) override {
    const std::string_view method = call->method();
    if (method.starts_with("/akin.v1.") || method.starts_with("/grpc.health.v1.")) return nullptr;
    return new BuiltInGuard(gate_, call->server_context());
  }

 private:
  const Gate* gate_;
};

}  // namespace

absl::Status CheckListenAddress(std::string_view flag, const std::string& address) {
  const std::string host = HostOf(address);
  const std::string digits = address.substr(std::min(host.size() + 1, address.size()));
  in6_addr parsed{};
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']') &&
                       inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &parsed) == 1;
  const auto fits_name = [](char one) { return absl::ascii_isalnum(one) || one == '.' || one == '-'; };
  // gRPC reads these as other kinds of address, and the callers on a Unix socket need no token.
  const bool is_scheme = host == "unix" || host == "unix-abstract" || host == "external" || host == "dns";
  const bool is_name = !host.empty() && std::ranges::all_of(host, fits_name) && !is_scheme;
  int port = 0;
  const bool has_port =
      std::ranges::all_of(digits, absl::ascii_isdigit) && absl::SimpleAtoi(digits, &port) && port <= 65'535;
  if (address.empty() || ((is_ipv6 || is_name) && has_port)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format(R"({} is "{}", but must be HOST:PORT, such as 127.0.0.1:7450 or [::]:7450.)", flag, address));
}

bool IsBeyondLoopback(const std::string& address) {
  return !address.empty() && !http::NamesLoopback(http::SplitAuthority(address).host);
}

std::string WithPort(const std::string& address, int port) { return fmt::format("{}:{}", HostOf(address), port); }

absl::Status CannotListen(std::string_view flag, const std::string& address) {
  return absl::UnavailableError(fmt::format("Cannot listen on {}. If it is in use, pass another {}.", address, flag));
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFrom(const http::TlsFiles& tls) {
  constexpr int kReloadSeconds = 1;
  if (tls.certificate.empty() && tls.key.empty() && tls.client_authority.empty()) {
    return grpc::InsecureServerCredentials();
  }
  if (tls.certificate.empty() || tls.key.empty()) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key.");
  }
  // gRPC would start with bad files, and only fail each handshake.
  RETURN_IF_ERROR(http::LoadTlsContext(tls).status());
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(tls.key, tls.certificate,
                                                                           tls.client_authority, kReloadSeconds));
  options.watch_identity_key_cert_pairs();
  if (!tls.client_authority.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

absl::StatusOr<std::unique_ptr<http::Listener>> ServeMetricsPage(const std::string& address,
                                                                 std::function<std::string()> report) {
  const auto respond = [report = std::move(report)](const http::Request& request) -> http::Response {
    if (request.path != "/metrics") return http::ErrorResponse(absl::NotFoundError("This port has only /metrics."));
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = report()};
  };
  const auto [host, port] = http::SplitAuthority(address);
  ASSIGN_OR_RETURN(http::TlsContext plain, http::LoadTlsContext({}));
  auto listener = http::Listener::Start(host, std::stoi(port), std::move(plain), /*drain_time=*/{}, respond);
  if (!listener.ok()) return CannotListen("--metrics-listen", address);
  return listener;
}

void GuardBuiltInServices(const Gate* gate, grpc::ServerBuilder& builder) {
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> guards;
  guards.push_back(std::make_unique<BuiltInGuards>(gate));
  builder.experimental().SetInterceptorCreators(std::move(guards));
}

}  // namespace akin
