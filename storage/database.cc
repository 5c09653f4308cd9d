#include "storage/database.h"

#include <fmt/core.h>

#include <utility>

namespace akin {
namespace {

absl::StatusOr<std::unique_ptr<Connection>> OpenIfSound(const std::filesystem::path& file) {
  ASSIGN_OR_RETURN(std::unique_ptr<Connection> connection, Connection::Open(file));
  ASSIGN_OR_RETURN(const std::int64_t faults,
                   connection->Integer("SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'"));
  if (faults > 0) return absl::DataLossError("The database fails its check.");
  return connection;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& file,
                                                         std::span<const std::string_view> migrations) {
  absl::StatusOr<std::unique_ptr<Connection>> opened = OpenIfSound(file);
  if (absl::IsDataLoss(opened.status())) {
    return absl::DataLossError(fmt::format("{} is damaged. Restore the data directory from a backup.", file.string()));
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Connection> writer, std::move(opened));
  ASSIGN_OR_RETURN(std::int64_t version, writer->Integer("PRAGMA user_version"));
  if (version > std::ssize(migrations)) {
    return absl::FailedPreconditionError(
        fmt::format("{} has schema version {}, and this Akin knows only up to {}. Use a newer Akin.", file.string(),
                    version, migrations.size()));
  }
  // With these, what is deleted goes back to the disk. Setting auto_vacuum is a write, and needed only once.
  if (version == 0) RETURN_IF_ERROR(writer->ExecuteScript("PRAGMA auto_vacuum = FULL"));
  RETURN_IF_ERROR(writer->ExecuteScript("PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608"));
  for (; version < std::ssize(migrations); ++version) {
    RETURN_IF_ERROR(writer->ExecuteScript(
        fmt::format("BEGIN IMMEDIATE; {}; PRAGMA user_version = {}; COMMIT", migrations[version], version + 1)));
  }
  return std::unique_ptr<Database>(new Database(file, std::move(writer)));
}

absl::Status Database::ReadSnapshot(Body body) {
  constexpr size_t kMaxIdleReaders = 8;
  std::unique_ptr<Connection> reader;
  if (const std::lock_guard lock(mutex_); !idle_readers_.empty()) {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  if (reader == nullptr) {
    ASSIGN_OR_RETURN(reader, Connection::Open(file_));
    RETURN_IF_ERROR(reader->ExecuteScript("PRAGMA query_only = ON"));
  }
  RETURN_IF_ERROR(reader->Execute("BEGIN"));
  absl::Status status = body(*reader);
  if (reader->Execute("ROLLBACK").ok()) {
    const std::lock_guard lock(mutex_);
    if (idle_readers_.size() < kMaxIdleReaders) idle_readers_.push_back(std::move(reader));
  }
  return status;
}

absl::Status Database::WriteInGroup(Body body) {
  PendingWrite write{body};
  std::unique_lock lock(mutex_);
  pending_.push_back(&write);
  committed_.wait(lock, [&] { return write.done || !committing_; });
  if (write.done) return write.status;

  // This thread commits for all who queued up during the last commit.
  committing_ = true;
  const std::vector<PendingWrite*> group = std::exchange(pending_, {});
  lock.unlock();
  const absl::Status commit = CommitGroup(group);
  if (writer_->in_transaction()) writer_->Execute("ROLLBACK").IgnoreError();
  lock.lock();
  for (PendingWrite* member : group) {
    member->status.Update(commit);
    member->done = true;
  }
  committing_ = false;
  committed_.notify_all();
  return write.status;
}

absl::Status Database::CommitGroup(std::span<PendingWrite* const> group) {
  RETURN_IF_ERROR(writer_->Execute("BEGIN IMMEDIATE"));
  for (PendingWrite* write : group) {
    RETURN_IF_ERROR(writer_->Execute("SAVEPOINT one_write"));
    try {
      write->status = write->body(*writer_);
    } catch (const std::exception& error) {  // It is not this thread's to throw, and the others wait.
      write->status = absl::InternalError(error.what());
    }
    // Some errors, a full disk among them, make SQLite roll back the whole transaction.
    if (!writer_->in_transaction()) return write->status.ok() ? absl::AbortedError("Rolled back.") : write->status;
    if (!write->status.ok()) RETURN_IF_ERROR(writer_->Execute("ROLLBACK TO one_write"));
    RETURN_IF_ERROR(writer_->Execute("RELEASE one_write"));
  }
  return writer_->Execute("COMMIT");
}

}  // namespace akin
