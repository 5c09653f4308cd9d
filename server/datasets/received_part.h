#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/readers/typed_rows.h"
#include "storage/files.h"

namespace akin {

// One part of an upload, in an uncommitted file. For one thread at a time.
class ReceivedPart {
 public:
  ReceivedPart(const FileStore& files, v1::UploadPart part) : files_(&files), part_(std::move(part)) {}

  // The bytes of a file that are held. Typed rows count as none, since they cannot be resumed.
  std::int64_t file_bytes() const { return typed_ || !file_ ? 0 : file_->size(); }
  // Makes the next bytes count from `offset`, which is at most file_bytes().
  void Seek(std::int64_t offset) { position_ = offset; }

  absl::Status AddBytes(std::string_view bytes);
  absl::Status AddRows(const v1::Rows& rows);

  // Once all has come: decodes the part and opens it. The part must not move while the source lives.
  OpenedSource Open(const v1::Dataset* schema, const Run& run);
  // After Open: the file whose bytes the source reads.
  std::unique_ptr<FileWriter> TakeFile() { return std::move(file_); }

 private:
  std::string Name() const { return NameOfPart(part_, "The upload"); }
  absl::Status Write(std::unique_ptr<FileWriter>& file, std::string_view bytes, bool likely_kept) const;
  absl::Status Map();

  const FileStore* files_;
  v1::UploadPart part_;
  std::int64_t position_ = 0;
  std::unique_ptr<FileWriter> file_;
  std::optional<TypedRows> typed_;
  std::shared_ptr<const MappedFile> mapping_;
  Input input_;
};

absl::Status UploadTooLarge();

}  // namespace akin
