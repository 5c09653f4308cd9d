#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "akin/v1/token.pb.h"
#include "client/connection.h"

namespace akin::client {

// Rights to call the server, named "tokens/ID".
class Tokens {
 public:
  explicit Tokens(Connection connection) : connection_(std::move(connection)) {}

  // Returns the token with its secret, which cannot be read again.
  absl::StatusOr<v1::Token> Create(const v1::Token& token) const;
  absl::StatusOr<std::vector<v1::Token>> List() const;
  // Revokes it, and ends the streams that are open with it.
  absl::Status Delete(const std::string& name) const;

  // This client's own token. It has no name if the client needs none.
  absl::StatusOr<v1::Token> Caller() const;

 private:
  Connection connection_;
};

}  // namespace akin::client
