#include "client/descriptor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "proto/status/macros.h"

namespace akin::client {

absl::StatusOr<Descriptor> Descriptor::Open(const std::filesystem::path& path, int flags, int mode) {
  const int number = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (number < 0) return SystemError("open " + path.string());
  return Descriptor(number);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

absl::Status SystemError(std::string_view action) {
  const int error = errno;
  absl::StatusCode code = absl::ErrnoToStatusCode(error);
  if (code == absl::StatusCode::kUnavailable) code = absl::StatusCode::kUnknown;  // That code is for the server.
  return {code, fmt::format("Cannot {}: {}.", action, std::generic_category().message(error))};
}

absl::Status MakePrivateDirectory(const std::filesystem::path& path) {
  // Appending nothing and taking the parent drops a final slash.
  const std::filesystem::path directory = (path / "").parent_path();
  std::error_code reported_below;
  std::filesystem::create_directories(directory.parent_path(), reported_below);
  if (mkdir(directory.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    return SystemError("make the directory " + path.string());
  return absl::OkStatus();
}

absl::Status WriteAll(const Descriptor& file, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.number(), bytes.data(), bytes.size()));
    if (count < 0) return SystemError("write " + name);
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path) {
  constexpr size_t kMaxBytes = 4 << 20;
  ASSIGN_OR_RETURN(const Descriptor file, Descriptor::Open(path, O_RDONLY));
  std::string contents;
  std::array<char, 4096> buffer{};
  while (contents.size() <= kMaxBytes) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.number(), buffer.data(), buffer.size()));
    if (count < 0) return SystemError("read " + path.string());
    if (count == 0) return contents;
    contents.append(buffer.data(), count);
  }
  return absl::OutOfRangeError(path.string() + " has more than 4 MiB. Check that it is the right file.");
}

absl::Status AwaitInput(int descriptor, const std::stop_token& stop, absl::Time deadline) {
  const Descriptor wake(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&] { eventfd_write(wake.number(), 1); });
  std::array<pollfd, 2> watched = {{{descriptor, POLLIN}, {wake.number(), POLLIN}}};
  while (true) {
    const timespec timeout = absl::ToTimespec(std::clamp(deadline - absl::Now(), absl::ZeroDuration(), absl::Hours(1)));
    const int ready = ppoll(watched.data(), watched.size(), &timeout, nullptr);
    if (stop.stop_requested()) return absl::CancelledError("Stopped while waiting for input.");
    if (ready > 0) return absl::OkStatus();
    if (ready < 0 && errno != EINTR) return SystemError("wait for input");
    if (absl::Now() >= deadline) return absl::DeadlineExceededError("The deadline passed while waiting for input.");
  }
}

}  // namespace akin::client
