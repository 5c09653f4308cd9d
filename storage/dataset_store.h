#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/connection.h"

namespace akin {

struct RevisionRecord {
  std::int64_t dataset = 0;
  std::int64_t revision = 0;
  std::string message;
};

struct SegmentRecord {
  std::int64_t first_row = 0;
  std::string file;
};

// What would be deleted with a dataset.
struct DatasetUsers {
  std::int64_t jobs = 0;
  std::int64_t campaigns = 0;
  std::int64_t results = 0;  // Those that belong to neither.
};

// Returns the id of a new dataset, which has no revision yet.
absl::StatusOr<std::int64_t> InsertDataset(Connection& sql);
// The dataset becomes the owner of the segments' files.
absl::Status InsertRevision(Connection& sql, const RevisionRecord& record, std::string_view request_id,
                            std::span<const SegmentRecord> segments);

// 0 if there is no such dataset.
absl::StatusOr<std::int64_t> LatestRevision(Connection& sql, std::int64_t dataset);
// Revision 0 is the latest.
absl::StatusOr<std::optional<RevisionRecord>> FindRevision(Connection& sql, std::int64_t dataset,
                                                           std::int64_t revision);
absl::StatusOr<std::optional<RevisionRecord>> FindRevisionByRequest(Connection& sql, std::string_view request_id);
// The latest revision of the first dataset with an id above `after`.
absl::StatusOr<std::optional<RevisionRecord>> NextDataset(Connection& sql, std::int64_t after);
// All that make up a revision, oldest first.
absl::StatusOr<std::vector<SegmentRecord>> ListSegments(Connection& sql, std::int64_t dataset, std::int64_t revision);

absl::StatusOr<DatasetUsers> CountDatasetUsers(Connection& sql, std::int64_t dataset);
// Deletes its users too.
absl::Status DeleteDatasetRecords(Connection& sql, std::int64_t dataset);

}  // namespace akin
