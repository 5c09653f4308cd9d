#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

#include "akin/v1/job.pb.h"
#include "client/connection.h"

namespace akin::client {

using JobObserver = std::function<void(const v1::Job&)>;

// Runs of a clustering method on a dataset, named "jobs/ID".
class Jobs {
 public:
  explicit Jobs(Connection connection) : connection_(std::move(connection)) {}

  // Create, then Wait.
  absl::StatusOr<v1::Job> Run(const v1::Job& job, const JobObserver& on_change = {}) const;

  // Queues the job. An empty `request_id` is generated.
  absl::StatusOr<v1::Job> Create(const v1::Job& job, const std::string& request_id = "") const;
  // Watches the job, across restarts of the server, and returns it once it has succeeded. If it fails or is cancelled,
  // returns its error. Giving up on the wait does not stop the job.
  absl::StatusOr<v1::Job> Wait(const std::string& name, const JobObserver& on_change = {}) const;
  absl::StatusOr<v1::Job> Cancel(const std::string& name) const;

  absl::StatusOr<v1::Job> Get(const std::string& name) const;
  absl::StatusOr<std::vector<v1::Job>> List() const;
  // Stops the job if need be, and deletes it with its results.
  absl::Status Delete(const std::string& name) const;

  // The server's methods with their options, the default first.
  absl::StatusOr<std::vector<v1::Method>> Methods() const;

 private:
  Connection connection_;
};

}  // namespace akin::client
