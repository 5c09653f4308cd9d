#include "tests/support/server_process.h"

#include <csignal>
#include <stdexcept>

namespace akin {

ServerProcess::ServerProcess(std::vector<std::string> extra_flags) : extra_flags_(std::move(extra_flags)) { Restart(); }

int ServerProcess::Stop() {
  process_->Signal(SIGTERM);
  const int exit_code = process_->Wait().exit_code;
  process_.reset();
  return exit_code;
}

void ServerProcess::Restart() {
  std::vector<std::string> command = {
      BuiltProgram("akin-server"), "--data-dir", data_dir(), "--listen", address_, "--ready-fd", "1"};
  command.insert(command.end(), extra_flags_.begin(), extra_flags_.end());
  process_.emplace(command);
  constexpr std::string_view kReady = "ready ";
  const std::string line = process_->ReadLine().value_or("");
  if (!line.starts_with(kReady)) throw std::runtime_error("akin-server did not start: " + line + "\n" + Log());
  address_ = line.substr(kReady.size());
}

}  // namespace akin
