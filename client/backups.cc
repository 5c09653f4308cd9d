#include "client/backups.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "akin/v1/backup.grpc.pb.h"
#include "client/descriptor.h"
#include "client/internal/calls.h"

namespace akin::client {
namespace {

// The server must not be able to name any other place.
bool IsStoredFile(std::string_view path) {
  constexpr std::string_view kFolder = "files/";
  const auto fits = [](char character) { return absl::ascii_isalnum(character) || character == '.'; };
  return path.starts_with(kFolder) && path.size() > kFolder.size() &&
         std::ranges::all_of(path.substr(kFolder.size()), fits);
}

absl::Status SyncPath(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const Descriptor descriptor, Descriptor::Open(path, O_RDONLY));
  return fsync(descriptor.number()) == 0 ? absl::OkStatus() : SystemError("write " + path.string());
}

absl::Status CheckEmpty(const std::filesystem::path& directory) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
    if (entry.path().filename() == "lost+found") continue;  // As on a new volume.
    return absl::FailedPreconditionError(directory.string() + " is not empty. Name a new directory for the backup.");
  }
  return absl::ErrnoToStatus(error.value(), "Cannot use " + directory.string() + " as a directory");
}

// One try's files. The database gets its name last, and no server starts on files without it, so a copy that was cut
// short by a crash cannot pass for a whole one. Any other unfinished copy is removed with the object.
class DirectoryCopy {
 public:
  explicit DirectoryCopy(std::filesystem::path directory) : directory_(std::move(directory)) {}
  DirectoryCopy(const DirectoryCopy&) = delete;
  DirectoryCopy& operator=(const DirectoryCopy&) = delete;
  ~DirectoryCopy() {
    std::error_code ignored;
    if (!is_unfinished_) return;
    std::filesystem::remove(unfinished_database(), ignored);
    std::filesystem::remove_all(directory_ / "files", ignored);
  }

  std::int64_t bytes() const { return bytes_; }

  // Fails if another backup has begun here.
  absl::Status Begin() {
    is_unfinished_ = mkdir((directory_ / "files").c_str(), S_IRWXU) == 0;
    return is_unfinished_ ? absl::OkStatus() : SystemError("write in " + directory_.string());
  }

  absl::Status Append(const v1::BackupChunk& chunk) {
    if (chunk.path() != "akin.db" && !IsStoredFile(chunk.path())) {
      return absl::InternalError("The server sent a file that is no part of a data directory. Use a newer akin.");
    }
    const std::filesystem::path path = chunk.path() == "akin.db" ? unfinished_database() : directory_ / chunk.path();
    if (path != path_) {
      if (!path_.empty()) RETURN_IF_ERROR(SyncPath(path_));
      ASSIGN_OR_RETURN(file_, Descriptor::Open(path, O_WRONLY | O_CREAT | O_EXCL));
      path_ = path;
    }
    bytes_ += std::ssize(chunk.data());
    total_bytes_ = chunk.total_bytes();
    return WriteAll(file_, chunk.data(), path_.string());
  }

  absl::Status Finish() {
    if (path_ != unfinished_database() || bytes_ != total_bytes_) {
      return absl::DataLossError("The server sent only a part of the backup.");
    }
    RETURN_IF_ERROR(SyncPath(path_));
    RETURN_IF_ERROR(SyncPath(directory_ / "files"));
    if (rename(path_.c_str(), (directory_ / "akin.db").c_str()) != 0) return SystemError("rename " + path_.string());
    is_unfinished_ = false;
    return SyncPath(directory_);
  }

 private:
  std::filesystem::path unfinished_database() const { return directory_ / "akin.db.unfinished"; }

  const std::filesystem::path directory_;
  bool is_unfinished_ = false;
  std::filesystem::path path_;
  Descriptor file_;
  std::int64_t bytes_ = 0;
  std::int64_t total_bytes_ = 0;
};

}  // namespace

absl::StatusOr<std::int64_t> Backups::Save(const std::filesystem::path& directory,
                                           const BackupObserver& on_progress) const {
  std::error_code ignored;
  const bool is_new = !std::filesystem::exists(directory, ignored);
  RETURN_IF_ERROR(MakePrivateDirectory(directory));
  RETURN_IF_ERROR(CheckEmpty(directory));
  std::int64_t bytes = 0;
  // Each try sees another moment, so it starts over.
  absl::Status status = internal::Retries(connection_).Run([&] {
    DirectoryCopy copy(directory);
    RETURN_IF_ERROR(copy.Begin());
    RETURN_IF_ERROR(internal::ReadStream(connection_, &v1::BackupService::Stub::StreamBackup, v1::StreamBackupRequest(),
                                         [&](const v1::BackupChunk& chunk) {
                                           RETURN_IF_ERROR(copy.Append(chunk));
                                           if (on_progress) on_progress(copy.bytes(), chunk.total_bytes());
                                           return absl::OkStatus();
                                         }));
    bytes = copy.bytes();
    return copy.Finish();
  });
  if (status.ok() && is_new) status = SyncPath(directory / "..");
  if (status.ok()) return bytes;
  if (is_new) std::filesystem::remove(directory, ignored);  // Only if it is empty.
  return status;
}

}  // namespace akin::client
