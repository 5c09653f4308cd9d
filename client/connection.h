#pragma once

#include <absl/time/time.h>

#include <memory>
#include <stop_token>
#include <string>

namespace grpc {
class Channel;
}

namespace akin::client {

struct ConnectionOptions {
  // The limit on one try of a call. Calls whose time grows with the data, such as uploads, watches and labelling a
  // campaign's rows, have none: keepalive pings tell when their server is gone.
  absl::Duration call_timeout = absl::Minutes(2);
  // How long a call keeps trying to reach a server that has gone away.
  absl::Duration retry_window = absl::Seconds(30);
};

// What a Client hands to its services.
struct Connection {
  std::shared_ptr<grpc::Channel> channel;
  ConnectionOptions options;
  absl::Time deadline = absl::InfiniteFuture();
  std::stop_token stop;
};

// A random id. Calls make their own; pass one of these only to repeat a call safely from another process.
std::string NewRequestId();

}  // namespace akin::client
