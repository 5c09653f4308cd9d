#include "storage/job_store.h"

namespace akin::job_store {
namespace {

Record ReadRecord(const SqlRow& row) { return {row.Integer(0), static_cast<int>(row.Integer(1)), row.Bytes(2)}; }

}  // namespace

absl::StatusOr<std::int64_t> Insert(Connection& sql, std::int64_t dataset, std::string_view request_id,
                                    std::string_view message) {
  return sql.Insert("INSERT INTO jobs (dataset, request_id, message) VALUES (?, ?, ?)",
                    {dataset, OrNull(request_id), Blob{message}});
}

absl::StatusOr<std::optional<Record>> Find(Connection& sql, std::int64_t id) {
  return sql.QueryOne("SELECT id, unfinished_starts, message FROM jobs WHERE id = ?", {id}, ReadRecord);
}

absl::StatusOr<std::int64_t> IdOfRequest(Connection& sql, std::string_view request_id) {
  return sql.Integer("SELECT id FROM jobs WHERE request_id = ?", {request_id});
}

absl::StatusOr<std::vector<Record>> ListAfter(Connection& sql, std::int64_t id, int limit) {
  return sql.Query("SELECT id, unfinished_starts, message FROM jobs WHERE id > ? ORDER BY id LIMIT ?", {id, limit},
                   ReadRecord);
}

absl::StatusOr<std::vector<Record>> ListUnfinished(Connection& sql) {
  return sql.Query("SELECT id, unfinished_starts, message FROM jobs WHERE NOT finished ORDER BY id", {}, ReadRecord);
}

absl::Status CountStarts(Connection& sql, std::int64_t id, int change) {
  return sql.Execute("UPDATE jobs SET unfinished_starts = unfinished_starts + ? WHERE id = ?", {change, id});
}

absl::Status ForgetEarlierStarts(Connection& sql, std::int64_t id) {
  return sql.Execute("UPDATE jobs SET unfinished_starts = 1 WHERE id = ?", {id});
}

absl::StatusOr<bool> Finish(Connection& sql, std::int64_t id, std::string_view message) {
  return sql.Change("UPDATE jobs SET finished = 1, message = ? WHERE id = ? AND NOT finished", {Blob{message}, id});
}

absl::StatusOr<bool> Delete(Connection& sql, std::int64_t id) {
  return sql.Change("DELETE FROM jobs WHERE id = ?", {id});
}

}  // namespace akin::job_store
