#pragma once

#include <absl/status/status.h>

#include <atomic>
#include <utility>

#include "akin/v1/token.pb.h"
#include "server/common/timestamps.h"

namespace akin {

// The holder of one token. Its calls share it, and so learn that it is revoked. Safe to use from many threads.
class Caller {
 public:
  explicit Caller(v1::Token token) : token_(std::move(token)) {}

  // Without its secret. It has no name if the caller needed no token.
  const v1::Token& token() const { return token_; }
  bool is_annotator() const { return token_.role() == v1::Token::ROLE_ANNOTATOR; }
  bool ExpiredBy(const google::protobuf::Timestamp& time) const {
    return token_.has_expire_time() && token_.expire_time() <= time;
  }

  // Returns UNAUTHENTICATED once the token has expired or been revoked.
  absl::Status Check() const {
    if (revoked_) return absl::UnauthenticatedError("The token has been revoked. Ask for a new one.");
    return ExpiredBy(Now()) ? absl::UnauthenticatedError("The token has expired. Ask for a new one.")
                            : absl::OkStatus();
  }

  void Revoke() { revoked_ = true; }

 private:
  const v1::Token token_;
  std::atomic<bool> revoked_ = false;
};

}  // namespace akin
