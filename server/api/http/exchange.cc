#include "server/api/http/exchange.h"

#include <unicode/unistr.h>

#include "server/api/http/json.h"

namespace akin::http {
namespace {

int HttpStatusOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kAborted:
    case absl::StatusCode::kAlreadyExists:
      return 409;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kCancelled:
      return 499;
    case absl::StatusCode::kUnimplemented:
      return 501;
    case absl::StatusCode::kUnavailable:
      return 503;
    case absl::StatusCode::kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

}  // namespace

Response ErrorResponse(const absl::Status& error, int http_status) {
  Response response{.status = http_status != 0 ? http_status : HttpStatusOf(error.code()), .content_type = kJsonType};
  // A message may quote the caller's bytes, and JSON has to be UTF-8.
  std::string message;
  icu::UnicodeString::fromUTF8(std::string(error.message())).toUTF8String(message);
  response.body = JsonObject({{"error", JsonObject({{"code", std::to_string(response.status)},
                                                    {"status", JsonText(absl::StatusCodeToString(error.code()))},
                                                    {"message", JsonText(message)}})}}) +
                  "\n";
  if (absl::IsUnauthenticated(error)) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

}  // namespace akin::http
