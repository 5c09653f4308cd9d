#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <deque>
#include <string>

#include "client/connection.h"
#include "client/descriptor.h"
#include "client/input.h"

namespace akin::client::internal {

// Reads a file to send it, and again from where a failed connection left it.
class FileReader {
 public:
  static absl::StatusOr<FileReader> Open(const File& file);

  // The file's name, options and, unless it is a pipe, size.
  const v1::UploadPart& part() const { return part_; }

  // Replaces `bytes` with up to kBatchBytes from `offset` on; with none at the end of the file.
  absl::Status Read(int64_t offset, const Connection& connection, std::string& bytes);

 private:
  absl::Status ReadPipe(const Connection& connection, std::string& bytes);
  absl::Status Replay(int64_t offset, std::string& bytes) const;

  Descriptor descriptor_;
  v1::UploadPart part_;
  int64_t origin_ = 0;  // Standard input may be a file of which the shell has read the start.
  // A pipe cannot be read twice, so its last chunks are kept: more than a connection holds in flight.
  std::deque<std::string> recent_;
  int64_t recent_begin_ = 0;
  int64_t recent_end_ = 0;
};

}  // namespace akin::client::internal
