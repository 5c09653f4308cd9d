#include "client/datasets.h"

#include <optional>

#include "akin/v1/dataset.grpc.pb.h"
#include "client/internal/calls.h"
#include "client/internal/file_reader.h"

namespace akin::client {
namespace {

using DatasetStub = v1::DatasetService::Stub;

// One upload, over as many connections as it takes.
class Uploader {
 public:
  Uploader(const Connection& connection, const std::vector<Input>& parts, const UploadOptions& options)
      : connection_(connection), parts_(parts), options_(options), stub_(connection.channel), retries_(connection) {}

  absl::StatusOr<v1::Dataset> Run() {
    RETURN_IF_ERROR(OpenParts());
    bool first = true;
    RETURN_IF_ERROR(retries_.Run([&] { return std::exchange(first, false) ? Send() : Resume(); }));
    return std::move(dataset_);
  }

 private:
  absl::Status OpenParts() {
    header_.set_request_id(internal::OrNewRequestId(options_.request_id));
    header_.set_display_name(options_.display_name);
    header_.set_append_to(options_.append_to);
    header_.mutable_columns()->Add(options_.columns.begin(), options_.columns.end());
    bool sizes_known = true;
    for (const Input& input : parts_) {
      v1::UploadPart& part = *header_.add_parts();
      std::optional<internal::FileReader>& reader = readers_.emplace_back();
      if (const File* file = std::get_if<File>(&input)) {
        ASSIGN_OR_RETURN(reader, internal::FileReader::Open(*file));
        part = reader->part();
      }
      sizes_known &= part.has_size_bytes();
      total_bytes_ += part.size_bytes();
    }
    if (!sizes_known) total_bytes_ = 0;
    return absl::OkStatus();
  }

  absl::Status Resume() {
    v1::GetUploadRequest request;
    request.set_request_id(header_.request_id());
    v1::Upload held;
    absl::Status status = FromGrpc(stub_.GetUpload(internal::Attempt(connection_).context(), request, &held));
    if (!status.ok() && !absl::IsNotFound(status)) return status;
    if (held.has_dataset()) {
      dataset_ = held.dataset();
      return absl::OkStatus();
    }
    for (int index = 0; index < header_.parts_size(); ++index) {
      const int64_t offset = readers_[index] && index < held.received_bytes_size() ? held.received_bytes(index) : 0;
      if (offset > header_.parts(index).offset()) retries_.Reset();
      header_.mutable_parts(index)->set_offset(offset);
    }
    return Send();
  }

  // A write fails once the server has replied, and Finish then says with what.
  absl::Status Send() {
    internal::Attempt attempt(internal::Unhurried(connection_));
    const auto writer = stub_.UploadDataset(attempt.context(), &dataset_);
    v1::UploadDatasetRequest message;
    *message.mutable_header() = header_;
    bool open = writer->Write(message);
    sent_bytes_ = 0;
    for (int index = 0; open && index < header_.parts_size(); ++index) {
      message.set_part(index);
      sent_bytes_ += header_.parts(index).offset();
      for (int64_t position = header_.parts(index).offset(); open;) {
        const absl::StatusOr<int64_t> count = Fill(index, position, message);
        if (!count.ok()) return internal::Abandon(attempt, *writer, count.status());
        if (*count == 0) break;
        position += *count;
        open = writer->Write(message);
      }
    }
    message.mutable_end();
    if (open && writer->Write(message)) writer->WritesDone();
    return FromGrpc(writer->Finish());
  }

  // Puts the part's next bytes or rows in `message`, and returns how many.
  absl::StatusOr<int64_t> Fill(int index, int64_t position, v1::UploadDatasetRequest& message) {
    if (!readers_[index]) {
      message.mutable_rows()->Clear();
      return std::get<RowBatches>(parts_[index])(position, *message.mutable_rows());
    }
    RETURN_IF_ERROR(readers_[index]->Read(position, connection_, *message.mutable_data()));
    sent_bytes_ += message.data().size();
    if (options_.on_progress) options_.on_progress(sent_bytes_, total_bytes_);
    return message.data().size();
  }

  const Connection& connection_;
  const std::vector<Input>& parts_;
  const UploadOptions& options_;
  DatasetStub stub_;
  internal::Retries retries_;
  v1::UploadHeader header_;
  std::deque<std::optional<internal::FileReader>> readers_;  // Unset for typed rows.
  int64_t sent_bytes_ = 0;
  int64_t total_bytes_ = 0;
  v1::Dataset dataset_;
};

}  // namespace

absl::StatusOr<v1::Dataset> Datasets::Upload(const Input& input, const UploadOptions& options) const {
  return Upload(std::vector<Input>{input}, options);
}

absl::StatusOr<v1::Dataset> Datasets::Upload(const std::vector<Input>& parts, const UploadOptions& options) const {
  return Uploader(connection_, parts, options).Run();
}

absl::StatusOr<v1::Upload> Datasets::GetUpload(const std::string& request_id) const {
  v1::GetUploadRequest request;
  request.set_request_id(request_id);
  return internal::Call(connection_, &DatasetStub::GetUpload, request);
}

absl::StatusOr<v1::Dataset> Datasets::Get(const std::string& name, int64_t revision) const {
  auto request = internal::Named<v1::GetDatasetRequest>(name);
  request.set_revision(revision);
  return internal::Call(connection_, &DatasetStub::GetDataset, request);
}

absl::StatusOr<std::vector<v1::Dataset>> Datasets::List() const {
  return internal::ListAll(connection_, &DatasetStub::ListDatasets, &v1::ListDatasetsResponse::mutable_datasets);
}

absl::Status Datasets::Delete(const std::string& name, bool force) const {
  auto request = internal::Named<v1::DeleteDatasetRequest>(name);
  request.set_force(force);
  return internal::CallDelete(connection_, &DatasetStub::DeleteDataset, request);
}

absl::StatusOr<std::vector<v1::Row>> Datasets::Rows(const std::string& name,
                                                    const std::vector<int64_t>& indexes) const {
  constexpr int64_t kIndexesPerRequest = 10'000;
  std::vector<v1::Row> rows;
  for (int64_t first = 0; first < std::ssize(indexes); first += kIndexesPerRequest) {
    auto request = internal::Under<v1::ListRowsRequest>(name);
    const int64_t end = std::min<int64_t>(first + kIndexesPerRequest, std::ssize(indexes));
    request.mutable_indexes()->Add(indexes.begin() + first, indexes.begin() + end);
    RETURN_IF_ERROR(ForEachRow(std::move(request), [&](v1::Row& row) {
      rows.push_back(std::move(row));
      return absl::OkStatus();
    }));
  }
  return rows;
}

absl::Status Datasets::ForEachRow(v1::ListRowsRequest request,
                                  const std::function<absl::Status(v1::Row&)>& visit) const {
  return internal::ForEachPage(connection_, &DatasetStub::ListRows, std::move(request),
                               [&](v1::ListRowsResponse& page) {
                                 for (v1::Row& row : *page.mutable_rows()) RETURN_IF_ERROR(visit(row));
                                 return absl::OkStatus();
                               });
}

}  // namespace akin::client
