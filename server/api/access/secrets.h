#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace akin {

// "akin_" and 256 random bits, in characters that are safe in a header, a URL and a shell.
absl::StatusOr<std::string> NewSecret();

// SHA-256. A secret is too random to guess, so it needs no salt and no slow hash.
std::string HashOfSecret(std::string_view secret);

// The secret that a file holds, without the white space around it. An error never quotes the contents.
absl::StatusOr<std::string> ReadSecret(const std::filesystem::path& file);

}  // namespace akin
