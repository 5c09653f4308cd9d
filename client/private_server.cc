#include "client/private_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "client/spawn.h"
#include "proto/status/macros.h"

namespace akin::client {
namespace {

// Held shared by each client. A private server waits to lock it alone, and then exits.
constexpr const char* kClientsLock = "clients.lock";
// Held by whichever client is arriving or leaving. The file holds the process id of the last private server.
constexpr const char* kStartLock = "start.lock";
// Held by the server that owns the directory.
constexpr const char* kServerLock = "server.lock";

absl::StatusOr<pid_t> SpawnServer(const std::filesystem::path& program, const std::filesystem::path& data_dir,
                                  const std::filesystem::path& log_path, const Descriptor& ready) {
  ASSIGN_OR_RETURN(const Descriptor nothing, Descriptor::Open("/dev/null", O_RDONLY));
  ASSIGN_OR_RETURN(const Descriptor log, Descriptor::Open(log_path, O_WRONLY | O_CREAT | O_APPEND));
  return SpawnDetached({program, "--data-dir", data_dir, "--private", "--ready-fd", "3"},
                       {nothing.number(), log.number(), log.number(), ready.number()});
}

std::string ReadFirstLine(const Descriptor& pipe) {
  std::string line;
  for (char byte = 0; TEMP_FAILURE_RETRY(read(pipe.number(), &byte, 1)) == 1 && byte != '\n';) line += byte;
  return line;
}

}  // namespace

absl::StatusOr<std::unique_ptr<PrivateServer>> PrivateServer::Attach(const std::filesystem::path& data_dir,
                                                                     const std::filesystem::path& program) {
  const std::filesystem::path directory = std::filesystem::absolute(data_dir);
  std::unique_ptr<PrivateServer> server(new PrivateServer(directory, program));
  RETURN_IF_ERROR(MakePrivateDirectory(directory));
  ASSIGN_OR_RETURN(server->directory_, Descriptor::Open(directory, O_PATH | O_DIRECTORY));
  RETURN_IF_ERROR(server->EnsureRunning());
  return server;
}

PrivateServer::~PrivateServer() {
  if (clients_lock_.number() < 0) return;
  const absl::StatusOr<Descriptor> turn = Lock(kStartLock, LOCK_EX);
  pid_t started = 0;
  std::ifstream(data_dir_ / kStartLock) >> started;
  const bool is_private = started != 0 && Listener().value_or(0) == started;
  const bool is_last = flock(clients_lock_.number(), LOCK_EX | LOCK_NB) == 0;
  clients_lock_ = Descriptor();
  // No client can arrive during our turn, so the server is sure to exit.
  if (turn.ok() && is_private && is_last) Lock(kServerLock, LOCK_SH).IgnoreError();
}

absl::Status PrivateServer::EnsureRunning() {
  ASSIGN_OR_RETURN(const Descriptor turn, Lock(kStartLock, LOCK_EX));
  ASSIGN_OR_RETURN(clients_lock_, Lock(kClientsLock, LOCK_SH));
  ASSIGN_OR_RETURN(const pid_t listener, Listener());
  return listener != 0 ? absl::OkStatus() : Start();
}

// A socket's path holds only 108 bytes, and the directory's own may be longer.
std::string PrivateServer::SocketPath() const { return fmt::format("/proc/self/fd/{}/akin.sock", directory_.number()); }

absl::StatusOr<Descriptor> PrivateServer::Lock(const char* name, int operation) const {
  ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(data_dir_ / name, O_RDWR | O_CREAT));
  if (TEMP_FAILURE_RETRY(flock(file.number(), operation)) != 0)
    return SystemError("lock " + (data_dir_ / name).string());
  return file;
}

absl::StatusOr<pid_t> PrivateServer::Listener() const {
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  SocketPath().copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (connect(probe.number(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) return 0;
    return SystemError("reach the server of " + data_dir_.string());
  }
  ucred peer{};
  socklen_t size = sizeof(peer);
  getsockopt(probe.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid != 0 ? peer.pid : -1;  // A process in another container has no id here.
}

absl::Status PrivateServer::Start() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("make a pipe");
  const Descriptor ready(ends[0]);
  ASSIGN_OR_RETURN(const pid_t pid, SpawnServer(program_, data_dir_, log_path(), Descriptor(ends[1])));
  std::ofstream(data_dir_ / kStartLock) << pid << '\n';

  const std::string line = ReadFirstLine(ready);
  if (line.starts_with("ready")) return absl::OkStatus();
  constexpr std::string_view kError = "error ";
  if (line.starts_with(kError)) return absl::FailedPreconditionError(line.substr(kError.size()));
  return absl::InternalError(fmt::format("akin-server stopped as it started. See {}.", log_path().string()));
}

}  // namespace akin::client
