#pragma once

#include <absl/status/status.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "client/connection.h"
#include "server/worker/world.h"

namespace akin {

struct WorkerOptions {
  std::string server;
  client::ConnectionOptions connection;
  std::string name;
  // It makes a private folder in here, and removes that when it ends.
  std::filesystem::path scratch_directory;
  // Both are for each process, and 0 stands for all that it may have.
  int threads = 0;
  std::int64_t memory_limit = 0;
  // How long it stays without a job before it ends.
  std::optional<std::chrono::duration<double>> idle_limit;
};

// Runs the server's jobs, one at a time, until `stop`. Every rank of `world` calls it; null stands for one process.
absl::Status RunWorker(const WorkerOptions& options, World* world, const std::stop_token& stop);

}  // namespace akin
