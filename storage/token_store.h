#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/connection.h"

namespace akin::token_store {

struct Record {
  std::int64_t id = 0;
  std::string hash;
  std::string message;
};

absl::StatusOr<std::int64_t> Insert(Connection& sql, std::string_view hash, std::string_view request_id,
                                    std::string_view message);
// 0 if no token has this request id.
absl::StatusOr<std::int64_t> IdOfRequest(Connection& sql, std::string_view request_id);
absl::Status ReplaceHash(Connection& sql, std::int64_t id, std::string_view hash);
absl::StatusOr<std::vector<Record>> ListAll(Connection& sql);
absl::Status Delete(Connection& sql, std::int64_t id);

}  // namespace akin::token_store
