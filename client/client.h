#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <memory>
#include <stop_token>
#include <string>

#include "client/backups.h"
#include "client/campaigns.h"
#include "client/connection.h"
#include "client/datasets.h"
#include "client/jobs.h"
#include "client/results.h"
#include "client/tokens.h"

namespace akin::client {

// The way to an Akin server: upload with datasets(), cluster with jobs() or campaigns(), and read with results().
//
// Every call blocks, and is repeated if the connection fails; a generated request id keeps a repeat from taking effect
// twice. Lists come whole. Copies share one connection, and any number of threads may use them.
class Client {
 public:
  // `address` is "HOST:PORT" or "unix:PATH". Returns UNAVAILABLE at once if no server is there, or TLS fails.
  // The token is first judged by a call.
  static absl::StatusOr<Client> Connect(const std::string& address, const ConnectionOptions& options = {});

  Datasets datasets() const { return Datasets(connection_); }
  Jobs jobs() const { return Jobs(connection_); }
  Results results() const { return Results(connection_); }
  Campaigns campaigns() const { return Campaigns(connection_); }
  Tokens tokens() const { return Tokens(connection_); }
  Backups backups() const { return Backups(connection_); }

  // A copy whose calls, with their retries, return DEADLINE_EXCEEDED from `deadline` on.
  Client WithDeadline(absl::Time deadline) const;
  // A copy whose calls return CANCELLED as soon as a stop is requested.
  Client WithStop(std::stop_token stop) const;

  // For generated stubs, such as that of the health service. Its calls carry the token.
  const std::shared_ptr<grpc::Channel>& channel() const { return connection_.channel; }

 private:
  explicit Client(Connection connection) : connection_(std::move(connection)) {}

  Connection connection_;
};

}  // namespace akin::client
