#include "tests/support/server_process.h"

#include <csignal>
#include <sstream>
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
  const std::string first = process_->ReadLine().value_or("");
  std::string word;
  if (!first.starts_with("ready ")) throw std::runtime_error("akin-server did not start: " + first + "\n" + Log());
  std::istringstream(first) >> word >> address_ >> http_url_;
  while (const std::optional<std::string> line = process_->ReadLine()) {
    std::istringstream(*line) >> word >> (line->starts_with("metrics") ? metrics_address_ : health_address_);
  }
}

}  // namespace akin
