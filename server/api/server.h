#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "server/api/http/gateway.h"

namespace akin {

struct ServerOptions {
  std::filesystem::path data_directory;

  // Each is HOST:PORT, where port 0 picks a free one, or empty. The data directory's Unix socket is always served.
  std::string listen = "127.0.0.1:7450";
  std::string metrics_listen;
  std::string health_listen;
  // Its TLS files and drain time are those below.
  http::GatewayOptions http;

  http::TlsFiles tls;
  // A token file requires tokens too.
  bool require_tokens = false;
  std::filesystem::path admin_token_file;
  std::filesystem::path worker_token_file;

  int concurrent_jobs = 2;
  int max_queued_jobs = 1000;
  // In bytes. 0 means the container's limit, or else the machine's memory.
  std::int64_t memory_limit = 0;
  // How long a silent worker keeps its job.
  std::chrono::milliseconds lease_time = std::chrono::seconds(30);
  int max_streams = 4096;
  // How long an upload or a download may wait for its caller to send or take one message.
  std::chrono::milliseconds stall_time = std::chrono::minutes(10);
  std::chrono::milliseconds campaign_idle_time = std::chrono::minutes(30);

  // How long a stopping server goes on serving, so that balancers can notice its health.
  std::chrono::milliseconds shutdown_delay{0};
  // How long it then lets calls finish.
  std::chrono::milliseconds drain_time = std::chrono::seconds(10);
};

// Where a server listens, with the ports that it was given. Empty where it does not.
struct ServerAddresses {
  std::string grpc;
  std::string http_url;
  std::string metrics;
  std::string health;
};

// All of Akin's services on one data directory.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Turns health to NOT_SERVING, gives up the running jobs for the next server to run, and drains the calls.
  ~Server();

  const ServerAddresses& addresses() const;

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace akin
