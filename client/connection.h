#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>

namespace grpc {
class Channel;
}

namespace akin::client {

// The files are PEM. Naming any of them turns TLS on.
struct TlsOptions {
  bool enabled = false;
  // Who has signed the server's certificate. Empty trusts the system's authorities.
  std::filesystem::path authority;
  // The client's own, for a server that asks for mutual TLS.
  std::filesystem::path certificate;
  std::filesystem::path key;

  bool IsOn() const { return enabled || !authority.empty() || !certificate.empty() || !key.empty(); }
};

struct ConnectionOptions {
  // The limit on one try of a call. Calls whose time grows with the data, such as uploads, watches and labelling a
  // campaign's rows, have none: keepalive pings tell when their server is gone.
  absl::Duration call_timeout = absl::Minutes(2);
  // How long a call keeps trying to reach a server that has gone away.
  absl::Duration retry_window = absl::Seconds(30);
  // A token's secret, to send with every call. Without TLS, the network can read it.
  std::string token;
  TlsOptions tls;
};

// What a Client hands to its services.
struct Connection {
  std::shared_ptr<grpc::Channel> channel;
  ConnectionOptions options;
  absl::Time deadline = absl::InfiniteFuture();
  std::stop_token stop;
};

// The secret that a file holds, without the white space around it.
absl::StatusOr<std::string> ReadTokenFile(const std::filesystem::path& path);

// A random id. Calls make their own; pass one of these only to repeat a call safely from another process.
std::string NewRequestId();

}  // namespace akin::client
