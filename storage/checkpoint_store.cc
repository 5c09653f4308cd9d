#include "storage/checkpoint_store.h"

#include <algorithm>

#include "proto/status/macros.h"
#include "storage/storage.h"

namespace akin {

absl::Status CheckpointStore::Save(std::int64_t job, std::string_view bytes) const {
  RETURN_IF_ERROR(MakeDirectoryDurably(FolderOf(job)));
  const FileStore files(FolderOf(job));
  ASSIGN_OR_RETURN(const std::string name, files.Write(bytes));
  return files.RemoveAllBut({name});
}

std::shared_ptr<const MappedFile> CheckpointStore::Load(std::int64_t job) const {
  const FileStore files(FolderOf(job));
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(FolderOf(job), absent)) {
    if (const auto file = files.Map(entry.path().filename().string()); file.ok()) return *file;
  }
  return nullptr;
}

void CheckpointStore::Remove(std::int64_t job) const {
  std::error_code left_for_next_start;
  std::filesystem::remove_all(FolderOf(job), left_for_next_start);
}

void CheckpointStore::RemoveAllBut(std::span<const job_store::Record> jobs) const {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(directory_, ignored)) {
    const auto owns = [&](const job_store::Record& job) { return FolderOf(job.id) == entry.path(); };
    if (std::ranges::none_of(jobs, owns)) std::filesystem::remove_all(entry.path(), ignored);
  }
}

}  // namespace akin
