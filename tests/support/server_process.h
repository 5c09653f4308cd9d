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
  std::optional<Process> process_;
};

}  // namespace akin
