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

// Makes the directory, for this user alone, and its parents, unless it exists.
absl::Status MakePrivateDirectory(const std::filesystem::path& path);

// `name` is the file's, for an error.
absl::Status WriteAll(const Descriptor& file, std::string_view bytes, const std::string& name);

// The contents of a file or pipe of up to 4 MiB, such as a token or certificates.
absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path);

// Waits until reading `descriptor` would not block. Returns CANCELLED or DEADLINE_EXCEEDED if that comes first.
absl::Status AwaitInput(int descriptor, const std::stop_token& stop, absl::Time deadline = absl::InfiniteFuture());

}  // namespace akin::client
