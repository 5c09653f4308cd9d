#pragma once

#include <grpcpp/support/server_callback.h>

#include <memory>
#include <mutex>
#include <optional>

#include "akin/v1/job.pb.h"
#include "server/api/open_call.h"
#include "server/jobs/live_job.h"

namespace akin {

// Sends a job's changes to one caller, with no thread of its own. A slow caller gets only the latest.
class WatchStream final : public grpc::ServerWriteReactor<v1::Job> {
 public:
  // The stream keeps itself alive until gRPC is done with it.
  static std::shared_ptr<WatchStream> Create(Gate& gate, grpc::CallbackServerContext* context);

  // Returns a watcher that shares ownership of the stream, or null if the call is refused. Call it once, before handing
  // the stream to gRPC.
  std::shared_ptr<JobWatcher> Start(v1::WatchJobRequest request);

  void OnWriteDone(bool ok) override;
  void OnCancel() override;
  void OnDone() override;

 private:
  void Offer(const absl::StatusOr<v1::Job>& job);
  // Starts the next write or the finish, if one is due. Needs the mutex.
  void Advance();

  std::shared_ptr<WatchStream> self_;
  JobWatcher watcher_ = [this](const absl::StatusOr<v1::Job>& job) { Offer(job); };
  std::mutex mutex_;
  std::optional<OpenCall> call_;  // It goes with the gRPC call, which a watcher may outlive.
  v1::Job in_flight_;
  std::optional<v1::Job> waiting_;
  std::optional<absl::Status> ending_;
  bool writing_ = false;
  bool finished_ = false;
};

}  // namespace akin
