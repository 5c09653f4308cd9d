#include "client/internal/credentials.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/client_interceptor.h>

#include <algorithm>

#include "client/descriptor.h"
#include "proto/status/macros.h"

namespace akin::client::internal {
namespace {

// gRPC's own call credentials refuse a Unix socket and plain text on loopback.
class TokenBearer final : public grpc::experimental::Interceptor {
 public:
  explicit TokenBearer(const std::string& header) : header_(header) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(grpc::experimental::InterceptionHookPoints::PRE_SEND_INITIAL_METADATA)) {
      auto& metadata = *batch->GetSendInitialMetadata();
      if (!metadata.contains("authorization")) metadata.emplace("authorization", header_);
    }
    batch->Proceed();
  }

 private:
  const std::string& header_;
};

// It lives as long as the channel, which every call holds.
class TokenBearers final : public grpc::experimental::ClientInterceptorFactoryInterface {
 public:
  explicit TokenBearers(const std::string& token) : header_("Bearer " + token) {}

  grpc::experimental::Interceptor* CreateClientInterceptor(grpc::experimental::ClientRpcInfo* /*call*/) override {
    return new TokenBearer(header_);
  }

 private:
  const std::string header_;
};

// Empty for no path.
absl::StatusOr<std::string> ReadPem(const std::filesystem::path& path, std::string_view kind) {
  if (path.empty()) return "";
  ASSIGN_OR_RETURN(std::string pem, ReadSmallFile(path));
  if (pem.find(fmt::format("{}-----", kind)) != std::string::npos && pem.find("ENCRYPTED") == std::string::npos) {
    return pem;
  }
  return absl::InvalidArgumentError(fmt::format("{} holds no unencrypted PEM {}.", path.string(), kind));
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(const TlsOptions& tls) {
  if (!tls.IsOn()) return grpc::InsecureChannelCredentials();
  if (tls.certificate.empty() != tls.key.empty()) {
    return absl::InvalidArgumentError("Mutual TLS needs both a certificate and its key: --tls-cert and --tls-key.");
  }
  grpc::SslCredentialsOptions pem;
  ASSIGN_OR_RETURN(pem.pem_root_certs, ReadPem(tls.authority, "CERTIFICATE"));
  ASSIGN_OR_RETURN(pem.pem_cert_chain, ReadPem(tls.certificate, "CERTIFICATE"));
  ASSIGN_OR_RETURN(pem.pem_private_key, ReadPem(tls.key, "PRIVATE KEY"));
  return grpc::SslCredentials(pem);
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> MakeChannel(const std::string& address, const ConnectionOptions& options,
                                                           const grpc::ChannelArguments& arguments) {
  constexpr size_t kMaxTokenBytes = 512;
  if (options.token.size() > kMaxTokenBytes || !std::ranges::all_of(options.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        fmt::format("That is not a token, which is one word of up to {} ASCII characters.", kMaxTokenBytes));
  }
  ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(options.tls));
  std::vector<std::unique_ptr<grpc::experimental::ClientInterceptorFactoryInterface>> bearers;
  if (!options.token.empty()) bearers.push_back(std::make_unique<TokenBearers>(options.token));
  return grpc::experimental::CreateCustomChannelWithInterceptors(address, credentials, arguments, std::move(bearers));
}

}  // namespace akin::client::internal
