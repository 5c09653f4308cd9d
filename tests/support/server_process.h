#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.h"
#include "tests/support/scratch_directory.h"

namespace akin {

// A real akin-server on a free loopback port, with a data directory of its own. It serves once constructed.
class ServerProcess {
 public:
  explicit ServerProcess(std::vector<std::string> extra_flags = {});

  // "127.0.0.1:PORT", the same after a restart.
  const std::string& address() const { return address_; }
  // Each is empty unless its --...-listen flag was given. A port of 0 changes with a restart.
  const std::string& http_url() const { return http_url_; }
  const std::string& metrics_address() const { return metrics_address_; }
  const std::string& health_address() const { return health_address_; }
  // For a client of the data directory's socket.
  std::string socket_address() const { return "unix:" + (data_dir() / "akin.sock").string(); }
  std::filesystem::path data_dir() const { return scratch_.path() / "data"; }
  pid_t pid() const { return process_->pid(); }
  // What the running server has logged.
  std::string Log() const { return process_->Errors(); }

  // kill -9.
  void Kill() { process_.reset(); }
  // SIGTERM. Returns the exit code.
  int Stop();
  // Starts it on the same directory and port, after a kill -9 if it still runs.
  void Restart();

 private:
  ScratchDirectory scratch_;
  std::vector<std::string> extra_flags_;
  std::string address_ = "127.0.0.1:0";
  std::string http_url_;
  std::string metrics_address_;
  std::string health_address_;
  std::optional<Process> process_;
};

}  // namespace akin
