#include "storage/files.h"

#include <absl/random/random.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <mutex>
#include <utility>
#include <vector>

#include "proto/status/macros.h"

namespace akin {
namespace {

absl::Status FileError(std::string_view action, const std::filesystem::path& path) {
  return absl::ErrnoToStatus(errno, fmt::format("Cannot {} {}", action, path.string()));
}

// The end of the disk is kept for the database, so that answers and deletions go on when files no longer fit.
absl::Status CheckRoom(const Descriptor& file, size_t bytes) {
  constexpr size_t kKeptBytes = 32 << 20;
  struct statvfs disk{};
  const bool known = fstatvfs(file.get(), &disk) == 0 && disk.f_blocks > 0;
  if (!known || disk.f_bavail * disk.f_frsize >= bytes + kKeptBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError("The server's disk is full. Delete datasets or results, or give it more room.");
}

std::string ChecksumSuffix(const XXH3_state_t* state) { return fmt::format(".{:016x}", XXH3_64bits_digest(state)); }

// Lets go of each piece after hashing it, so that checking a file larger than memory is harmless.
std::string ChecksumSuffixOfMapping(std::string_view mapped) {
  constexpr size_t kPieceBytes = 16 << 20;
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_64bits_reset(state.get());
  for (size_t offset = 0; offset < mapped.size(); offset += kPieceBytes) {
    const std::string_view piece = mapped.substr(offset, kPieceBytes);
    XXH3_64bits_update(state.get(), piece.data(), piece.size());
    if (mapped.size() > kPieceBytes) madvise(const_cast<char*>(piece.data()), piece.size(), MADV_DONTNEED);
  }
  return ChecksumSuffix(state.get());
}

}  // namespace

absl::StatusOr<Descriptor> Descriptor::Open(const std::filesystem::path& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return FileError("open", path);
  return Descriptor(descriptor);
}

Descriptor::Descriptor(Descriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

Descriptor::~Descriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status SyncDirectory(const std::filesystem::path& directory) {
  ASSIGN_OR_RETURN(const Descriptor descriptor, Descriptor::Open(directory, O_RDONLY | O_DIRECTORY));
  return fsync(descriptor.get()) == 0 ? absl::OkStatus() : FileError("sync", directory);
}

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const Descriptor descriptor, Descriptor::Open(path, O_RDONLY));
  struct stat facts{};
  if (fstat(descriptor.get(), &facts) != 0) return FileError("read", path);
  std::string_view bytes;
  if (facts.st_size > 0) {
    const void* start = mmap(nullptr, facts.st_size, PROT_READ, MAP_SHARED, descriptor.get(), 0);
    if (start == MAP_FAILED) return FileError("map", path);
    bytes = {static_cast<const char*>(start), static_cast<size_t>(facts.st_size)};
  }
  return std::shared_ptr<const MappedFile>(new MappedFile(bytes));
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

FileWriter::FileWriter(std::filesystem::path path, Descriptor descriptor)
    : path_(std::move(path)), descriptor_(std::move(descriptor)), checksum_(XXH3_createState()) {
  XXH3_64bits_reset(checksum_);
}

FileWriter::~FileWriter() {
  XXH3_freeState(checksum_);
  if (!path_.empty()) unlink(path_.c_str());
}

absl::Status FileWriter::Append(std::string_view bytes) {
  constexpr std::int64_t kFlushBytes = 8 << 20;
  RETURN_IF_ERROR(CheckRoom(descriptor_, bytes.size()));
  if (!deferred_) XXH3_64bits_update(checksum_, bytes.data(), bytes.size());
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return FileError("write", path_);
    bytes.remove_prefix(written);
    size_ += written;
  }
  // The disk works while more arrives, and no answer's commit queues behind one huge sync.
  if (!deferred_ && size_ - flushed_ >= kFlushBytes) {
    sync_file_range(descriptor_.get(), flushed_, size_ - flushed_, SYNC_FILE_RANGE_WRITE);
    flushed_ = size_;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> FileWriter::Commit() {
  if (fsync(descriptor_.get()) != 0) return FileError("write", path_);
  std::filesystem::path committed = path_;
  if (deferred_) {
    ASSIGN_OR_RETURN(const auto written, MappedFile::Open(path_));
    committed += ChecksumSuffixOfMapping(written->bytes());
  } else {
    committed += ChecksumSuffix(checksum_);
  }
  if (rename(path_.c_str(), committed.c_str()) != 0) return FileError("rename", path_);
  path_ = committed;
  RETURN_IF_ERROR(SyncDirectory(committed.parent_path()));
  path_.clear();
  return committed.filename().string();
}

struct FileStore::Deferral {
  // Removes its files when it ends.
  struct Doomed {
    ~Doomed() {
      for (const std::filesystem::path& path : paths) unlink(path.c_str());
    }
    std::vector<std::filesystem::path> paths;
  };

  std::mutex mutex;
  std::weak_ptr<Doomed> doomed;
};

FileStore::FileStore(std::filesystem::path directory)
    : directory_(std::move(directory)), deferral_(std::make_shared<Deferral>()) {}

absl::StatusOr<std::unique_ptr<FileWriter>> FileStore::Create() const {
  thread_local absl::BitGen random;
  std::filesystem::path path = directory_ / fmt::format("{:016x}", absl::Uniform<std::uint64_t>(random));
  ASSIGN_OR_RETURN(Descriptor descriptor, Descriptor::Open(path, O_WRONLY | O_CREAT | O_EXCL));
  return std::make_unique<FileWriter>(std::move(path), std::move(descriptor));
}

absl::StatusOr<std::string> FileStore::Write(std::string_view bytes) const {
  ASSIGN_OR_RETURN(const std::unique_ptr<FileWriter> writer, Create());
  RETURN_IF_ERROR(writer->Append(bytes));
  return writer->Commit();
}

absl::StatusOr<std::shared_ptr<const MappedFile>> FileStore::Map(std::string_view name, bool verify) const {
  auto file = MappedFile::Open(directory_ / name);
  const bool missing = absl::IsNotFound(file.status());
  if (missing || (file.ok() && verify && !name.ends_with(ChecksumSuffixOfMapping((*file)->bytes())))) {
    return absl::DataLossError(fmt::format("The stored file {} is {}. Restore the data directory from a backup.", name,
                                           missing ? "missing" : "damaged"));
  }
  return file;
}

void FileStore::Remove(std::string_view name) const {
  const std::shared_ptr<void> handle = DeferRemovals();
  const std::lock_guard lock(deferral_->mutex);
  std::static_pointer_cast<Deferral::Doomed>(handle)->paths.push_back(directory_ / name);
}

std::shared_ptr<void> FileStore::DeferRemovals() const {
  const std::lock_guard lock(deferral_->mutex);
  std::shared_ptr<Deferral::Doomed> doomed = deferral_->doomed.lock();
  if (doomed == nullptr) deferral_->doomed = doomed = std::make_shared<Deferral::Doomed>();
  return doomed;
}

absl::Status FileStore::RemoveAllBut(const std::unordered_set<std::string>& names) const {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory_, error)) {
    if (const std::string name = entry.path().filename(); !names.contains(name)) Remove(name);
  }
  return absl::ErrnoToStatus(error.value(), fmt::format("Cannot list {}", directory_.string()));
}

}  // namespace akin
