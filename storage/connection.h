#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "proto/status/macros.h"

struct sqlite3;
struct sqlite3_stmt;

namespace akin {

// Bytes to bind as a BLOB rather than as text.
struct Blob {
  std::string_view bytes;
};

// A value for one `?` of a statement. Text and blobs are borrowed for the call.
using SqlValue = std::variant<std::nullptr_t, std::int64_t, double, std::string_view, Blob>;
using SqlValues = std::initializer_list<SqlValue>;

// NULL for an id of 0 or an empty text, which stand for "none" in records.
inline SqlValue OrNull(std::int64_t id) { return id == 0 ? SqlValue(nullptr) : SqlValue(id); }
inline SqlValue OrNull(std::string_view text) { return text.empty() ? SqlValue(nullptr) : SqlValue(text); }

// The current row of a query. NULL reads as 0 or as empty.
class SqlRow {
 public:
  explicit SqlRow(sqlite3_stmt* statement) : statement_(statement) {}

  std::int64_t Integer(int column) const;
  double Real(int column) const;
  // Text or a blob.
  std::string Bytes(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// One SQLite connection, for one thread at a time. It keeps every statement that it has prepared, so values go in
// `values`, never in `sql`. A broken foreign key is FAILED_PRECONDITION, a repeated unique key ALREADY_EXISTS,
// a full disk RESOURCE_EXHAUSTED and a damaged file DATA_LOSS.
class Connection {
 public:
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const std::filesystem::path& file);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Any number of statements, with no values.
  absl::Status ExecuteScript(const std::string& sql);
  absl::Status Execute(std::string_view sql, SqlValues values = {});
  // Returns whether any row was changed.
  absl::StatusOr<bool> Change(std::string_view sql, SqlValues values);
  // Returns the new row's id.
  absl::StatusOr<std::int64_t> Insert(std::string_view sql, SqlValues values);
  absl::Status ForEach(std::string_view sql, SqlValues values, absl::FunctionRef<void(const SqlRow&)> visit);
  // The first column of the last row, or 0 if there is no row.
  absl::StatusOr<std::int64_t> Integer(std::string_view sql, SqlValues values = {});

  // `read(row)` of every row.
  template <typename Read, typename Record = std::invoke_result_t<Read, const SqlRow&>>
  absl::StatusOr<std::vector<Record>> Query(std::string_view sql, SqlValues values, const Read& read) {
    std::vector<Record> records;
    RETURN_IF_ERROR(ForEach(sql, values, [&](const SqlRow& row) { records.push_back(read(row)); }));
    return records;
  }

  // `read(row)` of the only row, if there is one.
  template <typename Read, typename Record = std::invoke_result_t<Read, const SqlRow&>>
  absl::StatusOr<std::optional<Record>> QueryOne(std::string_view sql, SqlValues values, const Read& read) {
    std::optional<Record> record;
    RETURN_IF_ERROR(ForEach(sql, values, [&](const SqlRow& row) { record = read(row); }));
    return record;
  }

  // The rows that the last statement inserted, updated or deleted.
  std::int64_t changes() const;
  bool in_transaction() const;

 private:
  explicit Connection(sqlite3* handle) : handle_(handle) {}

  absl::StatusOr<sqlite3_stmt*> Prepare(std::string_view sql);
  absl::Status LastError() const;

  sqlite3* handle_;
  std::unordered_map<std::string, sqlite3_stmt*> statements_;
};

}  // namespace akin
