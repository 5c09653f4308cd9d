#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace akin::http {

inline constexpr const char* kJsonType = "application/json";
inline constexpr const char* kJsonLinesType = "application/x-ndjson";

using Pairs = std::vector<std::pair<std::string, std::string>>;
// Takes the next bytes, and returns whether more are welcome.
using ByteSink = std::function<bool(std::string_view)>;
// Hands all its bytes to a sink, and returns whether it got to their end.
using ByteSource = std::function<bool(const ByteSink&)>;

struct Request {
  std::string method;
  // As it was sent, so still percent-encoded.
  std::string path;
  // Decoded, in order.
  Pairs query;
  // Empty for a header that is missing.
  std::function<std::string(const std::string&)> header;
  // Unknown for a body that comes in chunks.
  std::optional<std::int64_t> body_size;
  // Call it once at most, and before responding.
  ByteSource body;
  // Whether the caller has hung up, or the gateway has run out of time to stop.
  std::function<bool()> abandoned;
};

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  // In place of `body`. If it fails, the connection breaks, so that no caller takes a part for the whole.
  ByteSource stream;
  Pairs headers;
};

// {"error": {"code": 404, "status": "NOT_FOUND", "message": "..."}}, with the HTTP status that google.rpc.Code gives
// the error, unless another is named.
Response ErrorResponse(const absl::Status& error, int http_status = 0);

}  // namespace akin::http
