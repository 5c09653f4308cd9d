#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "storage/files.h"
#include "storage/job_store.h"

namespace akin {

// The last checkpoint of each unfinished job, as a checksummed file in a folder of the job's own. The database does not
// know them: a job whose checkpoint is lost starts over. Safe to use from a thread for each job.
class CheckpointStore {
 public:
  explicit CheckpointStore(std::filesystem::path directory) : directory_(std::move(directory)) {}

  // The one before is removed only once this one is on disk.
  absl::Status Save(std::int64_t job, std::string_view bytes) const;
  // Null unless the job has an intact one.
  std::shared_ptr<const MappedFile> Load(std::int64_t job) const;
  void Remove(std::int64_t job) const;
  void RemoveAllBut(std::span<const job_store::Record> jobs) const;

 private:
  std::filesystem::path FolderOf(std::int64_t job) const { return directory_ / std::to_string(job); }

  std::filesystem::path directory_;
};

}  // namespace akin
