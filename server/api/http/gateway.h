#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace grpc {
class Channel;
}

namespace akin::http {

// PEM files. Without a certificate, the gateway speaks plain HTTP. Renewed files serve from the next connection on.
struct TlsFiles {
  std::filesystem::path certificate;
  std::filesystem::path key;
  // If set, a caller needs a certificate that this authority has signed.
  std::filesystem::path client_authority;
};

struct GatewayOptions {
  // HOST:PORT, where port 0 picks a free one.
  std::string listen;
  // Where browsers find the page behind a proxy, such as "https://example.org/akin". Its host and origin are allowed,
  // and requests may start with its path.
  std::string public_url;
  // More names that a request's Host may have. Off loopback, none means any.
  std::vector<std::string> hosts;
  // Other sites whose pages may call the API, such as "https://tool.example.org".
  std::vector<std::string> origins;
  TlsFiles tls;
  // Refuses a call without a token, whatever the server would say. Always so off loopback, but with mutual TLS.
  bool require_token = false;
  // How long the destructor lets requests finish.
  std::chrono::milliseconds drain_time = std::chrono::seconds(5);
};

// Declares --http-listen, --http-public-url, --http-host and --http-origin, each also AKIN_HTTP_... in the environment.
void AddGatewayFlags(CLI::App& app, GatewayOptions& options);

// Serves the page, and every call as HTTP/JSON by making it on a gRPC channel with the caller's token.
class Gateway {
 public:
  // The process must ignore SIGPIPE.
  static absl::StatusOr<std::unique_ptr<Gateway>> Start(const GatewayOptions& options,
                                                        std::shared_ptr<grpc::Channel> channel);
  // Cancels the calls that are still open after the drain time. Destroy it before the server behind the channel.
  ~Gateway();

  // Such as "http://127.0.0.1:7451".
  const std::string& url() const;
  void set_drain_time(std::chrono::milliseconds drain_time);

 private:
  struct Parts;

  explicit Gateway(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

// The main function of `akin-server gateway`, which serves HTTP for a server in another process. `argv[0]` is
// "gateway".
int GatewayMain(int argc, char** argv);

}  // namespace akin::http
