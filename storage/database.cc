#include "storage/database.h"

#include <fmt/core.h>

#include <utility>

namespace akin {

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& file,
                                                         std::span<const std::string_view> migrations) {
  ASSIGN_OR_RETURN(std::unique_ptr<Connection> writer, Connection::Open(file));
  ASSIGN_OR_RETURN(std::int64_t version, writer->Integer("PRAGMA user_version"));
  if (version > std::ssize(migrations)) {
    return absl::FailedPreconditionError(
        fmt::format("{} has schema version {}, and this Akin knows only up to {}. Use a newer Akin.", file.string(),
                    version, migrations.size()));
  }
  RETURN_IF_ERROR(writer->ExecuteScript("PRAGMA journal_mode = WAL"));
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
