#include "server/datasets/uploads.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "proto/status/macros.h"
#include "server/common/names.h"
#include "server/datasets/columns/limits.h"

namespace akin {
namespace {

constexpr std::int64_t kMinResumableBytes = 1 << 20;
constexpr std::chrono::hours kResumeTime(1);
constexpr int kMaxCutOffUploads = 32;

absl::Status CheckHeader(const v1::UploadHeader& header) {
  RETURN_IF_ERROR(CheckLength("request_id", header.request_id(), kMaxNameBytes));
  RETURN_IF_ERROR(CheckLength("display_name", header.display_name(), kMaxNameBytes));
  if (header.parts_size() > kMaxParts) {
    return absl::OutOfRangeError(fmt::format("An upload joins at most {} parts.", kMaxParts));
  }
  for (const v1::UploadPart& part : header.parts()) {
    if (part.size_bytes() > kMaxUploadBytes) return UploadTooLarge();
    RETURN_IF_ERROR(CheckFileOptions(part.options()));
  }
  return absl::OkStatus();
}

}  // namespace

struct OpenUploads::Upload {
  // Makes the parts ready for a stream that starts with `header`, and returns that stream's number.
  absl::StatusOr<int> Start(const FileStore& files, const v1::UploadHeader& header) {
    const std::scoped_lock lock(mutex);
    v1::UploadHeader from_start = header;
    if (from_start.parts().empty()) from_start.add_parts();
    for (v1::UploadPart& part : *from_start.mutable_parts()) part.clear_offset();
    if (std::string next = from_start.SerializeAsString(); next != first_header || parts.empty()) {
      first_header = std::move(next);
      parts.clear();
      for (const v1::UploadPart& part : from_start.parts()) parts.emplace_back(files, part);
    }
    ++stream;
    for (int i = 0; i < from_start.parts_size(); ++i) {
      const std::int64_t offset = i < header.parts_size() ? header.parts(i).offset() : 0;
      if (offset < 0 || offset > parts[i].file_bytes()) {
        return absl::FailedPreconditionError(
            fmt::format("Part {} cannot resume at byte {}: under this header the server holds {}. Start from there.", i,
                        offset, parts[i].file_bytes()));
      }
      if (offset == 0) parts[i] = ReceivedPart(files, from_start.parts(i));
      parts[i].Seek(offset);
    }
    return stream;
  }

  absl::Status Add(const v1::UploadDatasetRequest& message) {
    if (message.part() < 0 || message.part() >= std::ssize(parts)) {
      return absl::InvalidArgumentError(fmt::format("The header lists no part {}.", message.part()));
    }
    if (message.has_data()) return parts[message.part()].AddBytes(message.data());
    if (message.has_rows()) return parts[message.part()].AddRows(message.rows());
    return absl::InvalidArgumentError("After its header, an upload takes data, rows and one end marker.");
  }

  std::mutex mutex;
  std::string first_header;
  std::vector<ReceivedPart> parts;  // Empty once nothing is left to resume.
  int stream = 0;                   // The one that may add to the parts.

  // Guarded by OpenUploads::mutex_. While nobody is attached, so is the rest.
  int attached = 0;
  std::chrono::steady_clock::time_point detach_time;
};

absl::StatusOr<v1::Dataset> OpenUploads::Receive(const v1::UploadHeader& header, Reader read, Finisher finish) {
  RETURN_IF_ERROR(CheckHeader(header));
  const std::shared_ptr<Upload> upload = Attach(header.request_id());
  const absl::Cleanup detach = [&] { Detach(header.request_id(), *upload); };
  ASSIGN_OR_RETURN(const int stream, upload->Start(files_, header));
  for (v1::UploadDatasetRequest message; read(message);) {
    const std::scoped_lock lock(upload->mutex);
    if (upload->stream != stream) return absl::AbortedError("A later upload with the same request_id took over.");
    if (message.has_end()) {
      absl::StatusOr<v1::Dataset> dataset = finish(upload->parts);
      upload->parts.clear();
      return dataset;
    }
    if (absl::Status added = upload->Add(message); !added.ok()) {
      upload->parts.clear();
      return added;
    }
  }
  return absl::AbortedError("The upload was cut short: it has no end marker. Nothing was stored; send it again.");
}

std::optional<std::vector<std::int64_t>> OpenUploads::ReceivedBytes(const std::string& request_id) {
  const std::shared_ptr<Upload> upload = Attach(request_id);
  const absl::Cleanup detach = [&] { Detach(request_id, *upload); };
  const std::scoped_lock lock(upload->mutex);
  if (upload->parts.empty()) return std::nullopt;
  std::vector<std::int64_t> sizes(upload->parts.size());
  std::ranges::transform(upload->parts, sizes.begin(), &ReceivedPart::file_bytes);
  return sizes;
}

std::shared_ptr<OpenUploads::Upload> OpenUploads::Attach(const std::string& request_id) {
  const std::scoped_lock lock(mutex_);
  ForgetStale();
  auto upload = std::make_shared<Upload>();
  if (!request_id.empty()) upload = uploads_.try_emplace(request_id, upload).first->second;
  ++upload->attached;
  return upload;
}

void OpenUploads::Detach(const std::string& request_id, Upload& upload) {
  const std::scoped_lock lock(mutex_);
  upload.detach_time = std::chrono::steady_clock::now();
  if (--upload.attached > 0) return;
  std::int64_t held = 0;
  for (const ReceivedPart& part : upload.parts) held += part.file_bytes();
  if (held < kMinResumableBytes) uploads_.erase(request_id);
}

void OpenUploads::ForgetStale() {
  std::vector<std::pair<std::chrono::steady_clock::time_point, std::string>> cut_off;
  for (const auto& [request_id, upload] : uploads_) {
    if (upload->attached == 0) cut_off.emplace_back(upload->detach_time, request_id);
  }
  std::ranges::sort(cut_off, std::greater());
  for (int newer = 0; const auto& [time, request_id] : cut_off) {
    if (newer++ >= kMaxCutOffUploads || std::chrono::steady_clock::now() - time > kResumeTime)
      uploads_.erase(request_id);
  }
}

}  // namespace akin
