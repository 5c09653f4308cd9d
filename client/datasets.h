#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "client/connection.h"
#include "client/input.h"

namespace akin::client {

struct UploadOptions {
  // By default, the first file's name.
  std::string display_name;
  // Types and roles that the server should not find by itself.
  std::vector<v1::ColumnOptions> columns;
  // The dataset that gains the rows as a new revision. Empty makes a new one.
  std::string append_to;
  // Generated if empty.
  std::string request_id;
  // Told of the files' bytes as they are sent. `total` is 0 if a size is not known.
  std::function<void(int64_t sent, int64_t total)> on_progress;
};

// Stored tables, named "datasets/ID". A revision of 0 is the latest.
class Datasets {
 public:
  explicit Datasets(Connection connection) : connection_(std::move(connection)) {}

  // Stores all of the input or none of it. If the connection fails, a file goes on from where the server has it.
  absl::StatusOr<v1::Dataset> Upload(const Input& input, const UploadOptions& options = {}) const;
  // Joins inputs that have the same rows side by side, such as a table and its embeddings.
  absl::StatusOr<v1::Dataset> Upload(const std::vector<Input>& parts, const UploadOptions& options = {}) const;
  // What became of the upload with this request id.
  absl::StatusOr<v1::Upload> GetUpload(const std::string& request_id) const;

  absl::StatusOr<v1::Dataset> Get(const std::string& name, int64_t revision = 0) const;
  absl::StatusOr<std::vector<v1::Dataset>> List() const;
  // `force` also deletes the jobs and campaigns that use it.
  absl::Status Delete(const std::string& name, bool force = false) const;

  // The cells of the rows with these numbers, as they were uploaded.
  absl::StatusOr<std::vector<v1::Row>> Rows(const std::string& name, const std::vector<int64_t>& indexes) const;
  // Visits the rows that `request` selects, holding one page at a time. An error from `visit` ends it.
  absl::Status ForEachRow(v1::ListRowsRequest request, const std::function<absl::Status(v1::Row&)>& visit) const;

 private:
  Connection connection_;
};

}  // namespace akin::client
