#include "client/private_server.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <thread>

#include "proto/status/macros.h"

namespace akin::client {
namespace {

// Held shared by each client. A private server waits to lock it alone, and then exits.
constexpr const char* kClientsLock = "clients.lock";
// Held by whichever client is arriving or leaving. The file holds the process id of the last private server.
constexpr const char* kStartLock = "start.lock";
// Held by the server that owns the directory.
constexpr const char* kServerLock = "server.lock";

// Starts the server in a session of its own, so that Ctrl-C spares it, with no descriptor of this process but `ready`.
absl::StatusOr<pid_t> SpawnServer(const std::filesystem::path& program, const std::filesystem::path& data_dir,
                                  const std::filesystem::path& log, const Descriptor& ready) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  };
  posix_spawn_file_actions_adddup2(&files, ready.number(), 3);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, 4);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  std::array<const char*, 7> command = {program.c_str(), "--data-dir", data_dir.c_str(),
                                        "--private",     "--ready-fd", "3"};
  pid_t pid = 0;
  errno = posix_spawn(&pid, program.c_str(), &files, &attributes, const_cast<char**>(command.data()), environ);
  if (errno != 0) return SystemError("start " + program.string());
  std::thread([pid] { waitpid(pid, nullptr, 0); }).detach();
  return pid;
}

std::string ReadFirstLine(const Descriptor& pipe) {
  std::string line;
  for (char byte = 0; TEMP_FAILURE_RETRY(read(pipe.number(), &byte, 1)) == 1 && byte != '\n';) line += byte;
  return line;
}

}  // namespace

absl::StatusOr<std::unique_ptr<PrivateServer>> PrivateServer::Attach(const std::filesystem::path& data_dir,
                                                                     const std::filesystem::path& program) {
  // Appending nothing and taking the parent drops a final slash.
  const std::filesystem::path directory = (std::filesystem::absolute(data_dir) / "").parent_path();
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
