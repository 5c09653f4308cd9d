#include "storage/token_store.h"

namespace akin::token_store {

absl::StatusOr<std::int64_t> Insert(Connection& sql, std::string_view hash, std::string_view request_id,
                                    std::string_view message) {
  return sql.Insert("INSERT INTO tokens (hash, request_id, message) VALUES (?, ?, ?)",
                    {Blob{hash}, OrNull(request_id), Blob{message}});
}

absl::StatusOr<std::int64_t> IdOfRequest(Connection& sql, std::string_view request_id) {
  return sql.Integer("SELECT id FROM tokens WHERE request_id = ?", {request_id});
}

absl::Status ReplaceHash(Connection& sql, std::int64_t id, std::string_view hash) {
  return sql.Execute("UPDATE tokens SET hash = ? WHERE id = ?", {Blob{hash}, id});
}

absl::StatusOr<std::vector<Record>> ListAll(Connection& sql) {
  return sql.Query("SELECT id, hash, message FROM tokens", {},
                   [](const SqlRow& row) { return Record{row.Integer(0), row.Bytes(1), row.Bytes(2)}; });
}

absl::Status Delete(Connection& sql, std::int64_t id) { return sql.Execute("DELETE FROM tokens WHERE id = ?", {id}); }

}  // namespace akin::token_store
