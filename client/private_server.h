#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>
#include <string>

#include "client/descriptor.h"

namespace akin::client {

// A share in the server of a local data directory. The first holder starts it, others attach, and it exits with the
// last one, even if that is killed. A server that was started by hand on the directory is used, and left running.
class PrivateServer {
 public:
  // Makes `data_dir` if it is missing. `program` is the akin-server to start if none runs there.
  static absl::StatusOr<std::unique_ptr<PrivateServer>> Attach(const std::filesystem::path& data_dir,
                                                               const std::filesystem::path& program);
  // The last holder returns once the server has let go of the directory. Destroy clients first.
  ~PrivateServer();

  // For Client::Connect, in this process only.
  std::string address() const { return "unix:" + SocketPath(); }
  // Where the server reports its troubles.
  std::filesystem::path log_path() const { return data_dir_ / "server.log"; }

  // Starts the server if it is not running, as after a crash.
  absl::Status EnsureRunning();

 private:
  PrivateServer(std::filesystem::path data_dir, std::filesystem::path program)
      : data_dir_(std::move(data_dir)), program_(std::move(program)) {}

  std::string SocketPath() const;
  absl::StatusOr<Descriptor> Lock(const char* name, int operation) const;
  // The id of the process that listens on the socket, or 0 if none does.
  absl::StatusOr<pid_t> Listener() const;
  absl::Status Start();

  std::filesystem::path data_dir_;
  std::filesystem::path program_;
  Descriptor directory_;
  Descriptor clients_lock_;
};

}  // namespace akin::client
