#include "server/api/access/secrets.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <fstream>

namespace akin {

absl::StatusOr<std::string> NewSecret() {
  std::string bits(32, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bits.data()), static_cast<int>(bits.size())) != 1) {
    return absl::InternalError("The system gave no random numbers.");
  }
  return "akin_" + absl::WebSafeBase64Escape(bits);
}

std::string HashOfSecret(std::string_view secret) {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  if (SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(),
             reinterpret_cast<unsigned char*>(hash.data())) == nullptr) {
    throw std::runtime_error("OpenSSL cannot compute SHA-256.");  // Or all secrets would have one hash.
  }
  return hash;
}

absl::StatusOr<std::string> ReadSecret(const std::filesystem::path& file) {
  constexpr size_t kMinBytes = 16;
  constexpr size_t kMaxBytes = 512;
  std::string secret(4 * kMaxBytes, '\0');
  std::ifstream stream(file);
  stream.read(secret.data(), std::ssize(secret));
  if (!stream.is_open() || stream.bad()) return absl::ErrnoToStatus(errno, "Cannot read the token in " + file.string());
  secret.resize(stream.gcount());
  absl::StripAsciiWhitespace(&secret);
  if (secret.size() < kMinBytes || secret.size() > kMaxBytes || !std::ranges::all_of(secret, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(fmt::format(
        "{} must hold one token of {} to {} ASCII characters with no spaces, such as `openssl rand -hex 32` "
        "prints.",
        file.string(), kMinBytes, kMaxBytes));
  }
  return secret;
}

}  // namespace akin
