#include "server/worker/lease_keeper.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <utility>

namespace akin {

LeaseKeeper::LeaseKeeper(const ServerLink& server, const v1::Lease& lease, std::stop_source work)
    : work_(std::move(work)),
      thread_([this, server, &lease](const std::stop_token& stop) { Keep(server.WithStop(stop), lease, stop); }) {}

void LeaseKeeper::Report(std::string_view stage, double fraction) {
  const std::lock_guard lock(mutex_);
  progress_.set_fraction(fraction);
  if (stage == progress_.stage()) return;
  const auto now = std::chrono::steady_clock::now();
  if (!progress_.stage().empty()) {
    // Numbered stages, such as epochs, count as one.
    const std::string kind = progress_.stage().substr(0, progress_.stage().find_first_of("0123456789"));
    auto ended = std::ranges::find(stage_seconds_, kind, &std::pair<std::string, double>::first);
    if (ended == stage_seconds_.end()) ended = stage_seconds_.emplace(ended, kind, 0);
    ended->second += std::chrono::duration<double>(now - stage_start_).count();
  }
  stage_start_ = now;
  progress_.set_stage(stage.data(), stage.size());
}

std::string LeaseKeeper::Timings() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto& [stage, seconds] : stage_seconds_) {
    text += fmt::format("{}{} {:.2f} s", text.empty() ? "" : ", ", stage, seconds);
  }
  return text;
}

absl::Status LeaseKeeper::refusal() const {
  const std::lock_guard lock(mutex_);
  return refusal_;
}

void LeaseKeeper::Keep(const ServerLink& server, const v1::Lease& lease, const std::stop_token& stop) {
  const std::chrono::duration<double> interval(std::min(0.25, lease.seconds() / 16));
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const v1::JobProgress progress = progress_;
    lock.unlock();
    const absl::Status status = server.Renew(lease, progress);
    lock.lock();
    if (absl::IsAborted(status) || absl::IsUnauthenticated(status)) {
      refusal_ = status;
      work_.request_stop();
      return;
    }
    never.wait_for(lock, stop, interval, [] { return false; });
  }
}

}  // namespace akin
