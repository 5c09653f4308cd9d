#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/connection.h"

namespace akin::result_store {

// What a result is deleted with, besides its dataset. 0 stands for none.
struct Parents {
  std::int64_t job = 0;
  std::int64_t current_of = 0;  // The campaign whose passing clustering it is.
};

struct Record {
  std::int64_t id = 0;
  Parents parents;
  std::string file;
  std::string message;
};

// Also adopts the record's file. `key`, unless empty, is unique among results.
absl::StatusOr<std::int64_t> Insert(Connection& sql, std::int64_t dataset, std::string_view key, const Record& record);
absl::StatusOr<std::optional<Record>> Find(Connection& sql, std::int64_t id);
absl::StatusOr<bool> Exists(Connection& sql, std::int64_t id);
// 0 if no result has this key.
absl::StatusOr<std::int64_t> IdOfKey(Connection& sql, std::string_view key);
// Leaves out campaigns' passing clusterings.
absl::StatusOr<std::vector<Record>> ListAfter(Connection& sql, std::int64_t id, int limit);

// Returns whether the result is the first of its job's, which the job refers to.
absl::StatusOr<bool> IsOwnResultOfJob(Connection& sql, std::int64_t id);
// Returns false if there is no such result.
absl::StatusOr<bool> Delete(Connection& sql, std::int64_t id);
// Deletes all but the newest `kept` passing clusterings of a campaign, and returns whether there were any.
absl::StatusOr<bool> TrimCurrent(Connection& sql, std::int64_t campaign, int kept);

}  // namespace akin::result_store
