#include "storage/connection.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <sqlite3.h>

namespace akin {
namespace {

struct Binder {
  sqlite3_stmt* statement;
  int index;

  // SQLite binds NULL for a null pointer, which an empty view may hold.
  static const char* Start(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

  int operator()(std::nullptr_t) const { return sqlite3_bind_null(statement, index); }
  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, Start(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, index, Start(blob.bytes), blob.bytes.size(), SQLITE_STATIC);
  }
};

absl::StatusCode CodeOfSqliteError(int extended) {
  if (extended == SQLITE_CONSTRAINT_UNIQUE || extended == SQLITE_CONSTRAINT_PRIMARYKEY) {
    return absl::StatusCode::kAlreadyExists;
  }
  switch (extended & 0xff) {
    case SQLITE_CONSTRAINT:
      return absl::StatusCode::kFailedPrecondition;
    case SQLITE_FULL:
    case SQLITE_NOMEM:
    case SQLITE_TOOBIG:
      return absl::StatusCode::kResourceExhausted;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return absl::StatusCode::kDataLoss;
    case SQLITE_BUSY:
      return absl::StatusCode::kUnavailable;
    default:
      return absl::StatusCode::kInternal;
  }
}

}  // namespace

std::int64_t SqlRow::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

double SqlRow::Real(int column) const { return sqlite3_column_double(statement_, column); }

std::string SqlRow::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return bytes == nullptr ? std::string() : std::string(bytes, sqlite3_column_bytes(statement_, column));
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::filesystem::path& file) {
  constexpr int kBusyTimeoutMs = 5000;
  sqlite3* handle = nullptr;
  const int outcome =
      sqlite3_open_v2(file.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  std::unique_ptr<Connection> connection(new Connection(handle));
  if (outcome != SQLITE_OK) return connection->LastError();
  sqlite3_busy_timeout(handle, kBusyTimeoutMs);
  // With temporary data in memory, nothing of the users' is written outside the data directory.
  RETURN_IF_ERROR(
      connection->ExecuteScript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"));
  return connection;
}

Connection::~Connection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

absl::Status Connection::ExecuteScript(const std::string& sql) {
  return sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK ? absl::OkStatus() : LastError();
}

absl::Status Connection::Execute(std::string_view sql, SqlValues values) {
  return ForEach(sql, values, [](const SqlRow&) {});
}

absl::StatusOr<bool> Connection::Change(std::string_view sql, SqlValues values) {
  RETURN_IF_ERROR(Execute(sql, values));
  return changes() > 0;
}

absl::StatusOr<std::int64_t> Connection::Insert(std::string_view sql, SqlValues values) {
  RETURN_IF_ERROR(Execute(sql, values));
  return sqlite3_last_insert_rowid(handle_);
}

absl::StatusOr<std::int64_t> Connection::Integer(std::string_view sql, SqlValues values) {
  std::int64_t value = 0;
  RETURN_IF_ERROR(ForEach(sql, values, [&](const SqlRow& row) { value = row.Integer(0); }));
  return value;
}

absl::Status Connection::ForEach(std::string_view sql, SqlValues values, absl::FunctionRef<void(const SqlRow&)> visit) {
  ASSIGN_OR_RETURN(sqlite3_stmt* const statement, Prepare(sql));
  const absl::Cleanup reset = [&] {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
  };
  int index = 0;
  for (const SqlValue& value : values) {
    if (std::visit(Binder{statement, ++index}, value) != SQLITE_OK) return LastError();
  }
  int outcome = sqlite3_step(statement);
  for (; outcome == SQLITE_ROW; outcome = sqlite3_step(statement)) visit(SqlRow(statement));
  return outcome == SQLITE_DONE ? absl::OkStatus() : LastError();
}

std::int64_t Connection::changes() const { return sqlite3_changes64(handle_); }

bool Connection::in_transaction() const { return sqlite3_get_autocommit(handle_) == 0; }

absl::StatusOr<sqlite3_stmt*> Connection::Prepare(std::string_view sql) {
  sqlite3_stmt*& statement = statements_[std::string(sql)];
  if (statement == nullptr && sqlite3_prepare_v3(handle_, sql.data(), static_cast<int>(sql.size()),
                                                 SQLITE_PREPARE_PERSISTENT, &statement, nullptr) != SQLITE_OK) {
    return LastError();
  }
  return statement;
}

absl::Status Connection::LastError() const {
  return {CodeOfSqliteError(sqlite3_extended_errcode(handle_)), fmt::format("Database: {}.", sqlite3_errmsg(handle_))};
}

}  // namespace akin
