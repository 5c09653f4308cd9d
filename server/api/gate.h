#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "server/api/access/tokens.h"

namespace grpc {
class ServerContextBase;
}

namespace akin {

class Meters;
class OpenCall;

struct GateOptions {
  // Otherwise a call with no token is the administrator's, as it always is on the data directory's socket.
  bool require_tokens;
  int max_streams;
  // A transfer that waits this long for its caller is ended.
  std::chrono::milliseconds stall_time;
};

// What every call passes through: it knows who calls, and which calls are open. Safe to use from many threads.
class Gate {
 public:
  // Of all streams, those that hold a thread for as long as they are open, such as uploads and exports.
  static constexpr int kMaxTransfers = 256;
  static constexpr int kMaxCallsOfAnnotator = 16;

  struct Load {
    int calls = 0;
    int streams = 0;
    int transfers = 0;
  };

  // `meters` may be null.
  Gate(const Tokens& tokens, const Catalog& catalog, Meters* meters, GateOptions options);

  const Catalog& catalog() const { return catalog_; }
  Meters* meters() const { return meters_; }
  Load load() const;

  absl::StatusOr<std::shared_ptr<const Caller>> Identify(const grpc::ServerContextBase& context) const;
  // Counts the call as open until Leave, unless there are too many or the gate is closed.
  absl::Status Enter(const OpenCall& call);
  void Leave(const OpenCall& call);

  // Ends the streams whose tokens are no longer in force.
  void EndRevokedStreams();

  // Refuses new calls, and ends the streams that are waiting for their next request.
  void Close();
  // Returns UNAVAILABLE after Close.
  absl::Status CheckOpen() const;
  // Waits for the open calls to finish, and at `deadline` ends the rest. Returns their number.
  int Drain(std::chrono::steady_clock::time_point deadline);

 private:
  // Ends each call for which `cause` returns an error, with that error.
  void EndCalls(absl::FunctionRef<absl::Status(const OpenCall&)> cause);
  void EndStalledTransfers();
  void Count(const OpenCall& call, int change);

  const Tokens& tokens_;
  const Catalog& catalog_;
  Meters* const meters_;
  const GateOptions options_;
  const std::shared_ptr<const Caller> administrator_;
  std::atomic<bool> closed_ = false;

  mutable std::mutex mutex_;
  std::condition_variable emptied_;
  std::unordered_set<const OpenCall*> open_;
  Load load_;
  std::unordered_map<const Caller*, int> calls_of_annotators_;
  std::jthread watchdog_;
};

}  // namespace akin
