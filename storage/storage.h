#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "storage/checkpoint_store.h"
#include "storage/database.h"
#include "storage/files.h"

namespace akin {

// The row that a stored file lives and dies with. Exactly one id is set.
struct FileOwner {
  std::int64_t dataset = 0;
  std::int64_t result = 0;
  std::int64_t campaign = 0;
};

// Records a committed file. Call it in the transaction that first refers to the file.
absl::Status AdoptFile(Connection& sql, std::string_view name, FileOwner owner);

// Makes a private directory and its missing parents, so that they survive a crash.
absl::Status MakeDirectoryDurably(const std::filesystem::path& directory);

// A data directory, held by this process alone: small things in SQLite, large ones in files.
class Storage {
 public:
  // Makes the directory if it is missing, migrates the database and removes orphaned files.
  // Returns FAILED_PRECONDITION if another process holds the directory.
  static absl::StatusOr<std::unique_ptr<Storage>> Open(const std::filesystem::path& directory);

  Database& database() { return *database_; }
  const FileStore& files() const { return files_; }
  const CheckpointStore& checkpoints() const { return checkpoints_; }

  // Frees the files whose owners were deleted. Call it after a deletion has committed.
  absl::Status RemoveUnownedFiles();

 private:
  Storage(Descriptor lock, std::unique_ptr<Database> database, FileStore files, CheckpointStore checkpoints)
      : lock_(std::move(lock)),
        database_(std::move(database)),
        files_(std::move(files)),
        checkpoints_(std::move(checkpoints)) {}

  Descriptor lock_;
  std::unique_ptr<Database> database_;
  FileStore files_;
  CheckpointStore checkpoints_;
};

}  // namespace akin
