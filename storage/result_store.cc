#include "storage/result_store.h"

#include "storage/storage.h"

namespace akin::result_store {
namespace {

Record ReadRecord(const SqlRow& row) {
  return {row.Integer(0), {row.Integer(1), row.Integer(2)}, row.Bytes(3), row.Bytes(4)};
}

}  // namespace

absl::StatusOr<std::int64_t> Insert(Connection& sql, std::int64_t dataset, std::string_view key, const Record& record) {
  ASSIGN_OR_RETURN(
      const std::int64_t id,
      sql.Insert("INSERT INTO results (dataset, job, current_of, key, file, message) VALUES (?, ?, ?, ?, ?, ?)",
                 {dataset, OrNull(record.parents.job), OrNull(record.parents.current_of), OrNull(key), record.file,
                  Blob{record.message}}));
  RETURN_IF_ERROR(AdoptFile(sql, record.file, {.result = id}));
  return id;
}

absl::StatusOr<std::optional<Record>> Find(Connection& sql, std::int64_t id) {
  return sql.QueryOne("SELECT id, job, current_of, file, message FROM results WHERE id = ?", {id}, ReadRecord);
}

absl::StatusOr<bool> Exists(Connection& sql, std::int64_t id) {
  return sql.Integer("SELECT 1 FROM results WHERE id = ?", {id});
}

absl::StatusOr<std::int64_t> IdOfKey(Connection& sql, std::string_view key) {
  return sql.Integer("SELECT id FROM results WHERE key = ?", {key});
}

absl::StatusOr<std::vector<Record>> ListAfter(Connection& sql, std::int64_t id, int limit) {
  return sql.Query(
      "SELECT id, job, current_of, file, message FROM results WHERE id > ? AND +current_of IS NULL ORDER BY id LIMIT ?",
      {id, limit}, ReadRecord);
}

absl::StatusOr<bool> IsOwnResultOfJob(Connection& sql, std::int64_t id) {
  return sql.Integer("SELECT min(id) = ?1 FROM results WHERE job = (SELECT job FROM results WHERE id = ?1)", {id});
}

absl::StatusOr<bool> Delete(Connection& sql, std::int64_t id) {
  return sql.Change("DELETE FROM results WHERE id = ?", {id});
}

absl::StatusOr<bool> TrimCurrent(Connection& sql, std::int64_t campaign, int kept) {
  return sql.Change(
      "DELETE FROM results WHERE id IN (SELECT id FROM results WHERE current_of = ? ORDER BY id DESC LIMIT -1 OFFSET "
      "?)",
      {campaign, kept});
}

}  // namespace akin::result_store
