#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/connection.h"

namespace akin::job_store {

struct Record {
  std::int64_t id = 0;
  int unfinished_starts = 0;
  std::string message;
};

absl::StatusOr<std::int64_t> Insert(Connection& sql, std::int64_t dataset, std::string_view request_id,
                                    std::string_view message);
absl::StatusOr<std::optional<Record>> Find(Connection& sql, std::int64_t id);
// 0 if no job has this request id.
absl::StatusOr<std::int64_t> IdOfRequest(Connection& sql, std::string_view request_id);
absl::StatusOr<std::vector<Record>> ListAfter(Connection& sql, std::int64_t id, int limit);
absl::StatusOr<std::vector<Record>> ListUnfinished(Connection& sql);

// +1 when a run starts, and -1 when the server gives it up in good order.
absl::Status CountStarts(Connection& sql, std::int64_t id, int change);
// Counts the current run alone: one that has got further than those before it is not dying over and over.
absl::Status ForgetEarlierStarts(Connection& sql, std::int64_t id);
// Returns false if the job is gone, or has finished already.
absl::StatusOr<bool> Finish(Connection& sql, std::int64_t id, std::string_view message);
// Returns false if there is no such job.
absl::StatusOr<bool> Delete(Connection& sql, std::int64_t id);

}  // namespace akin::job_store
