#pragma once

#include <absl/status/statusor.h>
#include <openssl/types.h>

#include <memory>

#include "server/api/http/gateway.h"

namespace akin::http {

// Null for plain HTTP.
using TlsContext = std::shared_ptr<SSL_CTX>;

absl::StatusOr<TlsContext> LoadTlsContext(const TlsFiles& files);

}  // namespace akin::http
