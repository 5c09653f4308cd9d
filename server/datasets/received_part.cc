#include "server/datasets/received_part.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/readers/decoding.h"

namespace akin {
namespace {

// Keeps resident memory flat. The pages stay in the system's cache, so reading them again is cheap. It starts well
// before `done`, because touching one page maps its neighbors again.
void ReleasePages(std::string_view mapping, std::string_view done) {
  constexpr std::int64_t kNeighborhood = 2 << 20;
  const std::int64_t offset = done.data() - mapping.data();
  const std::int64_t start = std::max<std::int64_t>((offset / kNeighborhood) - 1, 0) * kNeighborhood;
  madvise(const_cast<char*>(mapping.data() + start), offset - start + done.size(), MADV_DONTNEED);
}

absl::Status MixedPart() { return absl::InvalidArgumentError("A part takes either data or rows, not both."); }

}  // namespace

absl::Status UploadTooLarge() {
  return absl::OutOfRangeError(fmt::format(
      "The upload is larger than the limit of {} GiB. Split it, and append the pieces.", kMaxUploadBytes >> 30));
}

absl::Status ReceivedPart::AddBytes(std::string_view bytes) {
  if (typed_) return MixedPart();
  const std::int64_t held = std::min(file_bytes() - position_, std::ssize(bytes));
  position_ += std::ssize(bytes);
  return Write(file_, bytes.substr(held), bytes.starts_with(kNpyMagic));
}

absl::Status ReceivedPart::AddRows(const v1::Rows& rows) {
  if (file_bytes() > 0) return MixedPart();
  if (!typed_) typed_.emplace();
  return typed_->Add(rows, [&](std::string_view bytes) { return Write(file_, bytes, rows.has_dense()); });
}

// A matrix is stored as it came. Anything else is only read once more, and need never reach the disk.
absl::Status ReceivedPart::Write(std::unique_ptr<FileWriter>& file, std::string_view bytes, bool likely_kept) const {
  if (bytes.empty()) return absl::OkStatus();
  if (!file) {
    ASSIGN_OR_RETURN(file, files_->Create());
    if (!likely_kept) file->DeferWrites();
  }
  return file->size() + std::ssize(bytes) > kMaxUploadBytes ? UploadTooLarge() : file->Append(bytes);
}

absl::Status ReceivedPart::Map() {
  if (!file_) return NoRowsError(input_);
  ASSIGN_OR_RETURN(mapping_, MappedFile::Open(file_->path()));
  input_.bytes = mapping_->bytes();
  return absl::OkStatus();
}

OpenedSource ReceivedPart::Open(const v1::Dataset* schema, const Run& run) {
  if (!typed_ && part_.has_size_bytes() && part_.size_bytes() != file_bytes()) {
    return absl::InvalidArgumentError(
        fmt::format("{} was cut short or changed on the way: {} bytes came, not {}. Upload it again.", Name(),
                    file_bytes(), part_.size_bytes()));
  }
  input_ = {.name = Name(), .options = part_.options(), .schema = schema, .run = run};
  input_.release = [this](std::string_view done) { ReleasePages(input_.bytes, done); };
  RETURN_IF_ERROR(Map());
  if (typed_) return typed_->Open(input_);
  const std::int64_t max_bytes =
      std::clamp(file_bytes() * kMaxCompressionRatio, kAlwaysDecompressedBytes, kMaxUploadBytes);
  RETURN_IF_ERROR(Decode(input_, max_bytes, [&](Decoder decode) {
    std::unique_ptr<FileWriter> decoded;
    RETURN_IF_ERROR(
        decode([&](std::string_view bytes) { return Write(decoded, bytes, bytes.starts_with(kNpyMagic)); }));
    file_ = std::move(decoded);
    return Map();
  }));
  return OpenFile(input_);
}

}  // namespace akin
