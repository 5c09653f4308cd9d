#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/connection.h"

// Workers' holds on jobs. They are stored so that a worker can go on with its job while the server restarts.
namespace akin::lease_store {

struct Record {
  std::string name;
  std::int64_t job = 0;
  std::string worker;
};

// Replaces any lease on the job that is not lost.
absl::Status Insert(Connection& sql, const Record& record);
// Those of unfinished jobs that are not lost.
absl::StatusOr<std::vector<Record>> ListHeld(Connection& sql);
// Whether any stored job has been with a worker.
absl::StatusOr<bool> Any(Connection& sql);
absl::Status Delete(Connection& sql, std::string_view name);

// Returns the workers that the job has lost, this one among them.
absl::StatusOr<std::vector<std::string>> MarkLost(Connection& sql, const Record& record);
absl::Status ForgetLost(Connection& sql, std::int64_t job);

}  // namespace akin::lease_store
