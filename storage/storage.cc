#include "storage/storage.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "storage/migrations.h"

namespace akin {
namespace {

absl::StatusOr<Descriptor> LockDirectory(const std::filesystem::path& directory) {
  ASSIGN_OR_RETURN(Descriptor lock, Descriptor::Open(directory / "server.lock", O_RDWR | O_CREAT));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    return absl::FailedPreconditionError(fmt::format(
        "Another akin-server is using {}. Connect to that one, or choose another --data-dir.", directory.string()));
  }
  return lock;
}

}  // namespace

absl::Status MakeDirectoryDurably(const std::filesystem::path& directory) {
  std::error_code error;
  if (std::filesystem::is_directory(directory, error)) return absl::OkStatus();
  RETURN_IF_ERROR(MakeDirectoryDurably(directory.parent_path()));
  if (mkdir(directory.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    return absl::ErrnoToStatus(errno, fmt::format("Cannot make the directory {}", directory.string()));
  }
  return SyncDirectory(directory.parent_path());
}

absl::Status AdoptFile(Connection& sql, std::string_view name, FileOwner owner) {
  return sql.Execute("INSERT INTO files (name, dataset, result, campaign) VALUES (?, ?, ?, ?)",
                     {name, OrNull(owner.dataset), OrNull(owner.result), OrNull(owner.campaign)});
}

absl::StatusOr<std::unique_ptr<Storage>> Storage::Open(const std::filesystem::path& directory) {
  const std::filesystem::path root = std::filesystem::absolute(directory);
  RETURN_IF_ERROR(MakeDirectoryDurably(root));
  ASSIGN_OR_RETURN(Descriptor lock, LockDirectory(root));

  // With no database every file would look like an orphan.
  const std::filesystem::path database_file = root / "akin.db";
  const std::filesystem::path files = root / "files";
  std::error_code error;
  if ((!exists(database_file, error) || is_empty(database_file, error)) && exists(files, error) &&
      !is_empty(files, error)) {
    return absl::FailedPreconditionError(fmt::format(
        "{} holds files, but akin.db is missing or empty. Restore it, or choose another --data-dir.", files.string()));
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Database::Open(database_file, Migrations()));
  RETURN_IF_ERROR(MakeDirectoryDurably(files));

  std::unique_ptr<Storage> storage(
      new Storage(std::move(lock), std::move(database), FileStore(files), CheckpointStore(root / "checkpoints")));
  std::unordered_set<std::string> adopted;
  RETURN_IF_ERROR(storage->database().Read([&](Connection& sql) {
    return sql.ForEach("SELECT name FROM files", {}, [&](const SqlRow& row) { adopted.insert(row.Bytes(0)); });
  }));
  RETURN_IF_ERROR(storage->files().RemoveAllBut(adopted));
  RETURN_IF_ERROR(storage->RemoveUnownedFiles());
  ASSIGN_OR_RETURN(const auto unfinished, storage->database().Read(job_store::ListUnfinished));
  storage->checkpoints().RemoveAllBut(unfinished);
  return storage;
}

absl::Status Storage::RemoveUnownedFiles() {
  ASSIGN_OR_RETURN(const std::vector<std::string> unowned, database_->Write([](Connection& sql) {
    return sql.Query("DELETE FROM files WHERE dataset IS NULL AND result IS NULL AND campaign IS NULL RETURNING name",
                     {}, [](const SqlRow& row) { return row.Bytes(0); });
  }));
  for (const std::string& name : unowned) files_.Remove(name);
  return absl::OkStatus();
}

}  // namespace akin
