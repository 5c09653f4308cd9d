#include "client/spawn.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "client/descriptor.h"

namespace akin::client {

absl::StatusOr<pid_t> SpawnDetached(const std::vector<std::string>& command, const std::vector<int>& descriptors) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  };
  // By way of higher numbers, so that none is overwritten before its turn.
  const int count = static_cast<int>(descriptors.size());
  std::vector<Descriptor> copies;
  for (int target = 0; target < count; ++target) {
    const int copy = copies.emplace_back(fcntl(descriptors[target], F_DUPFD_CLOEXEC, count)).number();
    if (copy < 0) return SystemError("start " + command.front());
    posix_spawn_file_actions_adddup2(&files, copy, target);
  }
  posix_spawn_file_actions_addclosefrom_np(&files, count);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  pid_t pid = 0;
  errno = posix_spawnp(&pid, words.front(), &files, &attributes, words.data(), environ);
  if (errno != 0) return SystemError("start " + command.front());
  std::thread([pid] { waitpid(pid, nullptr, 0); }).detach();
  return pid;
}

}  // namespace akin::client
