#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "akin/v1/worker.pb.h"
#include "client/connection.h"
#include "storage/files.h"

namespace akin {

// What the server has sent of a job's input.
struct Download {
  v1::InputPart header;
  std::unique_ptr<FileWriter> file;  // Not committed.
};

// A worker's calls to its server. They return CANCELLED once their stop token says so. Safe to use from many threads.
class ServerLink {
 public:
  // Waits for a server that is not there yet.
  static absl::StatusOr<ServerLink> Connect(const std::string& address, const client::ConnectionOptions& options,
                                            const std::stop_token& stop);

  ServerLink WithStop(std::stop_token stop) const;

  // These three soon give up on an absent server, with UNAVAILABLE.
  absl::StatusOr<v1::LeaseJobResponse> LeaseJob(const v1::LeaseJobRequest& request) const;
  absl::Status Renew(const v1::Lease& lease, const v1::JobProgress& progress) const;
  absl::Status Release(const v1::Lease& lease) const;

  // Writes to a new file that `create` makes. Gives up on the server after several times the lease's length.
  absl::StatusOr<Download> Read(const v1::Lease& lease, v1::ReadInputRequest request,
                                absl::FunctionRef<absl::StatusOr<std::unique_ptr<FileWriter>>()> create) const;
  // Tries once.
  absl::Status SaveCheckpoint(const v1::Lease& lease, std::string_view bytes) const;
  // Tries for as long as it takes, since a server that restarts still honors the lease.
  absl::Status Finish(const v1::FinishJobRequest::Outcome& outcome, std::string_view file) const;

 private:
  explicit ServerLink(client::Connection connection) : connection_(std::move(connection)) {}

  client::Connection Within(absl::Duration call_timeout, absl::Duration retry_window) const;

  client::Connection connection_;
};

}  // namespace akin
