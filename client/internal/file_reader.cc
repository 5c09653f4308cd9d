#include "client/internal/file_reader.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/status/macros.h"

namespace akin::client::internal {
namespace {

constexpr int64_t kReplayBytes = 32 << 20;

// Protobuf refuses a string that is not UTF-8, and a file's name can be any bytes.
std::string AsUtf8(std::string name) {
  if (google::protobuf::internal::IsStructurallyValidUTF8(name)) return name;
  std::ranges::replace_if(name, [](unsigned char byte) { return byte >= 0x80; }, '?');
  return name;
}

}  // namespace

absl::StatusOr<FileReader> FileReader::Open(const File& file) {
  FileReader reader;
  *reader.part_.mutable_options() = file.options;
  if (file.path == "-") {
    reader.descriptor_ = Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    reader.part_.set_file_name("standard input");
  } else {
    // Without O_NONBLOCK, opening a named pipe waits for its writer, and no stop can end that.
    ASSIGN_OR_RETURN(reader.descriptor_, Descriptor::Open(file.path, O_RDONLY | O_NONBLOCK));
    reader.part_.set_file_name(AsUtf8(file.path.filename()));
  }
  struct stat status{};
  if (fstat(reader.descriptor_.number(), &status) != 0) return SystemError("read " + reader.part_.file_name());
  if (S_ISDIR(status.st_mode)) {
    return absl::InvalidArgumentError(fmt::format("{} is a directory. Name a file.", file.path.string()));
  }
  if (S_ISREG(status.st_mode)) {
    reader.origin_ = lseek(reader.descriptor_.number(), 0, SEEK_CUR);
    reader.part_.set_size_bytes(status.st_size - reader.origin_);
  }
  return reader;
}

absl::Status FileReader::Read(int64_t offset, const Connection& connection, std::string& bytes) {
  if (!part_.has_size_bytes()) return offset < recent_end_ ? Replay(offset, bytes) : ReadPipe(connection, bytes);
  // One byte past the known size shows the server that the file has grown.
  bytes.resize(std::clamp<int64_t>(part_.size_bytes() + 1 - offset, 0, kBatchBytes));
  const ssize_t count = pread(descriptor_.number(), bytes.data(), bytes.size(), origin_ + offset);
  if (count < 0) return SystemError("read " + part_.file_name());
  bytes.resize(count);
  return absl::OkStatus();
}

absl::Status FileReader::ReadPipe(const Connection& connection, std::string& bytes) {
  RETURN_IF_ERROR(AwaitInput(descriptor_.number(), connection.stop, connection.deadline));
  constexpr size_t kPipeBytes = 64 << 10;
  bytes.resize(kPipeBytes);
  const ssize_t count = read(descriptor_.number(), bytes.data(), bytes.size());
  if (count < 0) return SystemError("read " + part_.file_name());
  bytes.resize(count);
  recent_.push_back(bytes);
  recent_end_ += count;
  for (; recent_end_ - recent_begin_ > kReplayBytes; recent_.pop_front()) recent_begin_ += recent_.front().size();
  return absl::OkStatus();
}

absl::Status FileReader::Replay(int64_t offset, std::string& bytes) const {
  if (offset < recent_begin_) {
    return absl::AbortedError(fmt::format(
        "The connection failed, and {} cannot be read again. Run the command again, or save it to a file first.",
        part_.file_name()));
  }
  bytes.clear();
  int64_t begin = recent_begin_;
  for (const std::string& chunk : recent_) {
    const int64_t skipped = std::max<int64_t>(offset - begin, 0);
    if (skipped < std::ssize(chunk) && std::ssize(bytes) < kBatchBytes) bytes.append(chunk, skipped);
    begin += chunk.size();
  }
  return absl::OkStatus();
}

}  // namespace akin::client::internal
