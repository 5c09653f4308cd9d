#include "server/api/watch_stream.h"

#include <utility>

#include "proto/status/grpc.h"

namespace akin {

std::shared_ptr<WatchStream> WatchStream::Start() {
  auto stream = std::make_shared<WatchStream>();
  stream->self_ = stream;
  return stream;
}

void WatchStream::Offer(const absl::StatusOr<v1::Job>& job) {
  const std::lock_guard lock(mutex_);
  if (ending_) return;
  if (job.ok()) waiting_ = *job;
  if (!job.ok() || HasFinished(*job)) ending_ = ToGrpc(job.status());
  Advance();
}

void WatchStream::OnWriteDone(bool ok) {
  const std::lock_guard lock(mutex_);
  writing_ = false;
  if (!ok) {
    waiting_.reset();
    ending_ = grpc::Status::CANCELLED;
  }
  Advance();
}

void WatchStream::OnCancel() { Offer(absl::CancelledError()); }

void WatchStream::OnDone() { const std::shared_ptr<WatchStream> last = std::move(self_); }

void WatchStream::Advance() {
  if (writing_ || finished_) return;
  if (waiting_) {
    in_flight_ = *std::exchange(waiting_, std::nullopt);
    writing_ = true;
    StartWrite(&in_flight_);
  } else if (ending_) {
    finished_ = true;
    Finish(*ending_);
  }
}

}  // namespace akin
