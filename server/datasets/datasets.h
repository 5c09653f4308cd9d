#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/common/call.h"
#include "server/common/recently_used.h"
#include "server/datasets/stored_table.h"
#include "server/datasets/tables.h"
#include "storage/storage.h"

namespace akin {

class OpenUploads;
class ReceivedPart;
struct ImportedRows;

// The logic of DatasetService. Safe to use from many threads.
class Datasets final : public Tables {
 public:
  // Fills in an upload's next message, or returns false at the end of the stream.
  using UploadReader = std::function<bool(v1::UploadDatasetRequest&)>;

  explicit Datasets(Storage& storage);
  ~Datasets() override;

  // The rows of "datasets/ID"; revision 0 is the latest. Cheap when it is open or was so lately. The table stays
  // readable even if the dataset is deleted.
  absl::StatusOr<std::shared_ptr<const StoredTable>> Open(std::string_view name, std::int64_t revision = 0) override;

  // `listener` gets a dataset's id once its deletion has committed, or once it has a new revision. Add listeners
  // before serving.
  void OnDeleted(std::function<void(std::int64_t)> listener) { on_deleted_.push_back(std::move(listener)); }
  void OnAppended(std::function<void(std::int64_t)> listener) { on_appended_.push_back(std::move(listener)); }

  absl::StatusOr<v1::Dataset> UploadDataset(const Call& call, const UploadReader& read);
  absl::StatusOr<v1::Upload> GetUpload(const v1::GetUploadRequest& request);
  absl::StatusOr<v1::Dataset> Get(const v1::GetDatasetRequest& request);
  absl::StatusOr<v1::ListDatasetsResponse> List(const v1::ListDatasetsRequest& request);
  absl::Status Delete(const v1::DeleteDatasetRequest& request);
  absl::StatusOr<v1::ListRowsResponse> ListRows(const v1::ListRowsRequest& request);

 private:
  using RevisionKey = std::pair<std::int64_t, std::int64_t>;  // The dataset's id, and the revision.

  absl::StatusOr<std::optional<v1::Dataset>> OutcomeOf(std::string_view request_id);
  absl::StatusOr<v1::Dataset> Store(const Call& call, const v1::UploadHeader& header, std::span<ReceivedPart> parts);
  absl::StatusOr<v1::Dataset> Commit(const v1::UploadHeader& header, const ImportedRows& rows);
  absl::StatusOr<RevisionKey> Resolve(std::string_view name, std::int64_t revision);
  // The open table of this revision, or else of the nearest one before it.
  std::shared_ptr<const StoredTable> Nearest(RevisionKey key);
  absl::StatusOr<std::shared_ptr<const StoredTable>> Load(RevisionKey key, bool verify);

  Storage& storage_;
  std::unique_ptr<OpenUploads> uploads_;
  std::vector<std::function<void(std::int64_t)>> on_deleted_;
  std::vector<std::function<void(std::int64_t)>> on_appended_;

  // By a dataset's id. Held from checking the ids of appended rows until they are stored.
  std::array<std::mutex, 16> append_mutexes_;
  std::mutex mutex_;
  std::map<RevisionKey, std::weak_ptr<const StoredTable>> open_;
  RecentlyUsed<RevisionKey, StoredTable> recent_{8};  // Keeps them open.
};

}  // namespace akin
