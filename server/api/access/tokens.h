#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "akin/v1/token.pb.h"
#include "server/api/access/caller.h"
#include "server/api/access/catalog.h"
#include "storage/database.h"

namespace akin {

// The logic of TokenService, and who holds which secret. Safe to use from many threads, once Load and AddFile are done.
class Tokens {
 public:
  Tokens(Database& database, const Catalog& catalog) : database_(database), catalog_(catalog) {}

  // Reads the stored tokens, so that checking one never waits for the disk.
  absl::Status Load();
  // Honors the secret in `file` for as long as this server runs. It is neither stored nor listed.
  absl::Status AddFile(const std::filesystem::path& file, v1::Token::Role role);

  // Returns UNAUTHENTICATED unless the secret is that of a token in force.
  absl::StatusOr<std::shared_ptr<const Caller>> Authenticate(std::string_view secret) const;

  absl::StatusOr<v1::Token> Create(const Caller& caller, const v1::CreateTokenRequest& request);
  absl::StatusOr<v1::ListTokensResponse> List(const Caller& caller, const v1::ListTokensRequest& request) const;
  absl::Status Delete(const Caller& caller, const v1::DeleteTokenRequest& request);

 private:
  struct Stored {
    std::int64_t id = 0;
    std::string hash;
    std::shared_ptr<Caller> holder;
  };

  // The token that would be stored, with only the fields that a caller may set.
  absl::StatusOr<v1::Token> Checked(const v1::Token& wanted) const;
  // These need `change_mutex_`.
  absl::StatusOr<std::int64_t> Insert(const v1::Token& token, const std::string& hash, const std::string& request_id);
  absl::Status ReplaceSecret(std::int64_t id, const std::string& hash);
  absl::Status Revoke(std::span<const std::int64_t> ids);
  void Remember(std::int64_t id, const std::string& hash, v1::Token token);

  Database& database_;
  const Catalog& catalog_;
  // Held through a whole change, with its commit. Changing the maps needs both mutexes, and reading them either.
  std::mutex change_mutex_;
  mutable std::shared_mutex mutex_;
  std::map<std::int64_t, Stored> stored_;
  std::unordered_map<std::string, std::shared_ptr<const Caller>> by_hash_;
};

}  // namespace akin
