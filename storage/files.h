#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>

struct XXH3_state_s;

namespace akin {

// An open file descriptor that closes with the object.
class Descriptor {
 public:
  // open(2); new files are private to the user.
  static absl::StatusOr<Descriptor> Open(const std::filesystem::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return descriptor_; }

 private:
  explicit Descriptor(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

// Makes the creation, renaming and removal of a directory's entries durable.
absl::Status SyncDirectory(const std::filesystem::path& directory);

// A read-only mapping, page-aligned, which outlives the removal of its file.
class MappedFile {
 public:
  static absl::StatusOr<std::shared_ptr<const MappedFile>> Open(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  explicit MappedFile(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes_;
};

// Writes one new file, front to back. Unless it is committed, the file is removed with the object.
class FileWriter {
 public:
  FileWriter(std::filesystem::path path, Descriptor descriptor);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  // Unbuffered: pass large pieces.
  absl::Status Append(std::string_view bytes);
  std::int64_t size() const { return size_; }
  // For a file that is unlikely to be committed: leaves it to the system when its bytes go to disk, if ever.
  void DeferWrites() { deferred_ = true; }
  // Where what has been appended can be read, until Commit.
  const std::filesystem::path& path() const { return path_; }

  // Puts the file on disk and returns its name, which holds its checksum. Until a row of the `files` table has
  // that name, the file is an orphan, and the next start removes it.
  absl::StatusOr<std::string> Commit();

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  XXH3_state_s* checksum_;
  std::int64_t size_ = 0;
  std::int64_t flushed_ = 0;
  bool deferred_ = false;
};

// A directory of immutable, checksummed files. Safe to use from many threads.
class FileStore {
 public:
  explicit FileStore(std::filesystem::path directory);

  absl::StatusOr<std::unique_ptr<FileWriter>> Create() const;
  // Create, Append and Commit.
  absl::StatusOr<std::string> Write(std::string_view bytes) const;
  // Returns DATA_LOSS if the file is missing or fails its checksum. The check does not add to resident memory, and
  // is skipped when `verify` is false, for a file that this process has just written or checked.
  absl::StatusOr<std::shared_ptr<const MappedFile>> Map(std::string_view name, bool verify = true) const;
  void Remove(std::string_view name) const;
  // While a returned handle lives, Remove only notes the names, and the files go with the last handle. For backups.
  std::shared_ptr<void> DeferRemovals() const;
  // Not safe while files are being written.
  absl::Status RemoveAllBut(const std::unordered_set<std::string>& names) const;

 private:
  struct Deferral;

  std::filesystem::path directory_;
  std::shared_ptr<Deferral> deferral_;
};

}  // namespace akin
