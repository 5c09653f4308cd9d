#pragma once

#include <absl/status/statusor.h>
#include <openssl/types.h>

#include <memory>
#include <vector>

#include "server/api/http/gateway.h"

namespace akin::http {

// OpenSSL's settings for the TLS files, which it follows as they are renewed. For one thread at a time.
class TlsContext {
 public:
  // Null for plain HTTP. While renewed files are unusable, as between the writes of two, the old ones stay in use.
  SSL_CTX* Current();

 private:
  friend absl::StatusOr<TlsContext> LoadTlsContext(const TlsFiles& files);

  explicit TlsContext(TlsFiles files) : files_(std::move(files)) {}

  absl::Status Refresh();

  TlsFiles files_;
  std::vector<std::filesystem::file_time_type> write_times_;
  std::shared_ptr<SSL_CTX> context_;
};

absl::StatusOr<TlsContext> LoadTlsContext(const TlsFiles& files);

}  // namespace akin::http
