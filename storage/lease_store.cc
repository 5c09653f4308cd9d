#include "storage/lease_store.h"

namespace akin::lease_store {

absl::Status Insert(Connection& sql, const Record& record) {
  RETURN_IF_ERROR(sql.Execute("DELETE FROM leases WHERE job = ? AND NOT lost", {record.job}));
  return sql.Execute("INSERT INTO leases (name, job, worker) VALUES (?, ?, ?)",
                     {record.name, record.job, record.worker});
}

absl::StatusOr<std::vector<Record>> ListHeld(Connection& sql) {
  return sql.Query("SELECT name, job, worker FROM leases JOIN jobs ON jobs.id = job WHERE NOT lost AND NOT finished",
                   {}, [](const SqlRow& row) { return Record{row.Bytes(0), row.Integer(1), row.Bytes(2)}; });
}

absl::StatusOr<bool> Any(Connection& sql) {
  ASSIGN_OR_RETURN(const std::int64_t any, sql.Integer("SELECT EXISTS (SELECT 1 FROM leases)"));
  return any != 0;
}

absl::Status Delete(Connection& sql, std::string_view name) {
  return sql.Execute("DELETE FROM leases WHERE name = ?", {name});
}

absl::StatusOr<std::vector<std::string>> MarkLost(Connection& sql, const Record& record) {
  RETURN_IF_ERROR(sql.Execute("UPDATE leases SET lost = 1 WHERE name = ?", {record.name}));
  return sql.Query("SELECT worker FROM leases WHERE job = ? AND lost ORDER BY worker", {record.job},
                   [](const SqlRow& row) { return row.Bytes(0); });
}

absl::Status ForgetLost(Connection& sql, std::int64_t job) {
  return sql.Execute("DELETE FROM leases WHERE job = ? AND lost", {job});
}

}  // namespace akin::lease_store
