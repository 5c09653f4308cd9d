#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/received_part.h"
#include "storage/files.h"

namespace akin {

// The uploads that are under way or were cut off, by request id. Safe to use from many threads.
class OpenUploads {
 public:
  using Reader = absl::FunctionRef<bool(v1::UploadDatasetRequest&)>;
  using Finisher = absl::FunctionRef<absl::StatusOr<v1::Dataset>(std::span<ReceivedPart>)>;

  explicit OpenUploads(const FileStore& files) : files_(files) {}

  // Takes the messages after `header`, and at the end marker returns what `finish` makes of the parts. A later stream
  // with the same request id takes over from an earlier one, whose connection may be dead without anyone knowing.
  absl::StatusOr<v1::Dataset> Receive(const v1::UploadHeader& header, Reader read, Finisher finish);

  // The bytes held of each part. Waits for an upload that is being finished.
  std::optional<std::vector<std::int64_t>> ReceivedBytes(const std::string& request_id);

 private:
  struct Upload;

  std::shared_ptr<Upload> Attach(const std::string& request_id);
  void Detach(const std::string& request_id, Upload& upload);
  void ForgetStale();

  const FileStore& files_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Upload>> uploads_;
};

}  // namespace akin
