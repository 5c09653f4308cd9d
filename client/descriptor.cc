#include "client/descriptor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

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
