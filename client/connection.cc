#include "client/connection.h"

#include <absl/random/random.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "client/descriptor.h"
#include "proto/status/macros.h"

namespace akin::client {

absl::StatusOr<std::string> ReadTokenFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(std::string token, ReadSmallFile(path));
  absl::StripAsciiWhitespace(&token);
  if (token.empty()) return absl::InvalidArgumentError(path.string() + " is empty. Put a token in it.");
  return token;
}

std::string NewRequestId() {
  thread_local absl::BitGen random;
  return fmt::format("{:016x}{:016x}", random(), random());
}

}  // namespace akin::client
