#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

namespace akin {

struct ServerOptions {
  std::filesystem::path data_directory;
  // HOST:PORT, where port 0 picks a free one. Empty serves only the data directory's Unix socket.
  std::string listen = "127.0.0.1:7450";
  int concurrent_jobs = 2;
  std::chrono::milliseconds campaign_idle_time = std::chrono::minutes(30);
};

// All of Akin's services on one data directory.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Gives up the running jobs for the next server to run, and drains the calls.
  ~Server();

  // The TCP address that it serves, with its port, or empty.
  const std::string& address() const;

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace akin
