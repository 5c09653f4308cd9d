#include "server/api/watch_stream.h"

#include <utility>

#include "proto/status/grpc.h"

namespace akin {

std::shared_ptr<WatchStream> WatchStream::Create(Gate& gate, grpc::CallbackServerContext* context) {
  auto stream = std::make_shared<WatchStream>();
  stream->self_ = stream;
  stream->call_.emplace(gate, context, v1::WatchJobRequest::descriptor(), OpenCall::Shape{.is_stream = true});
  return stream;
}

std::shared_ptr<JobWatcher> WatchStream::Start(v1::WatchJobRequest request) {
  const absl::Status admission = call_->Admit(request);
  if (admission.ok()) return {self_, &watcher_};
  Offer(admission);
  return nullptr;
}

void WatchStream::Offer(const absl::StatusOr<v1::Job>& job) {
  const std::lock_guard lock(mutex_);
  if (ending_) return;
  absl::Status status = call_->Refusal();
  status.Update(job.status());
  if (status.ok()) waiting_ = *job;
  if (!status.ok() || HasFinished(*job)) ending_ = status;
  Advance();
}

void WatchStream::OnWriteDone(bool ok) {
  const std::lock_guard lock(mutex_);
  writing_ = false;
  if (!ok) {
    waiting_.reset();
    ending_ = absl::CancelledError();
  }
  Advance();
}

void WatchStream::OnCancel() { Offer(absl::CancelledError()); }

void WatchStream::OnDone() {
  const std::shared_ptr<WatchStream> last = std::move(self_);
  const std::lock_guard lock(mutex_);
  call_->Record(*ending_);
  call_.reset();
}

void WatchStream::Advance() {
  if (writing_ || finished_) return;
  if (waiting_) {
    in_flight_ = *std::exchange(waiting_, std::nullopt);
    writing_ = true;
    StartWrite(&in_flight_);
  } else if (ending_) {
    finished_ = true;
    Finish(ToGrpc(*ending_));
  }
}

}  // namespace akin
