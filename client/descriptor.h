#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

namespace akin::client {

// An open file descriptor that is closed with the object, and that child processes do not inherit.
class Descriptor {
 public:
  static absl::StatusOr<Descriptor> Open(const std::filesystem::path& path, int flags, int mode = 0600);

  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// "Cannot ACTION: REASON.", with the reason and the code that errno gives.
absl::Status SystemError(std::string_view action);

// Waits until reading `descriptor` would not block. Returns CANCELLED or DEADLINE_EXCEEDED if that comes first.
absl::Status AwaitInput(int descriptor, const std::stop_token& stop, absl::Time deadline = absl::InfiniteFuture());

}  // namespace akin::client
