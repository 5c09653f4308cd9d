#include "server/dispatch/lease_table.h"

#include <absl/random/random.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <utility>
#include <vector>

#include "server/common/ticker.h"

namespace akin {

LeaseTable::LeaseTable(Database& database, Jobs& jobs, std::chrono::milliseconds lease_time)
    : database_(database),
      jobs_(jobs),
      lease_time_(lease_time),
      watchdog_(StartTicker(lease_time / 10, [this] { Expire(); })) {}

absl::Status LeaseTable::Resume() {
  ASSIGN_OR_RETURN(const bool any, database_.Read(lease_store::Any));
  if (any) jobs_.ExpectWorkers();
  ASSIGN_OR_RETURN(const std::vector<lease_store::Record> held, database_.Read(lease_store::ListHeld));
  return jobs_.Resume([&](const std::shared_ptr<LiveJob>& live) {
    const auto record = std::ranges::find(held, live->id(), &lease_store::Record::job);
    if (record != held.end() && live->Start(record->worker)) Hold(*record, live, /*used=*/true);
  });
}

absl::StatusOr<LeaseTable::Handle> LeaseTable::Grant(const std::shared_ptr<LiveJob>& live) {
  thread_local absl::BitGen random;
  const v1::Job job = live->Get().value_or(v1::Job());
  lease_store::Record record{fmt::format("leases/{:016x}{:016x}", random(), random()), live->id(), job.worker()};
  const absl::Status stored = database_.Write([&](Connection& sql) { return lease_store::Insert(sql, record); });
  if (!stored.ok()) {
    jobs_.PutBack(*live);
    return absl::UnavailableError(fmt::format("Cannot store a lease: {}", std::string(stored.message())));
  }
  spdlog::info("{} is leased to {}", job.name(), job.worker());
  return Hold(std::move(record), live, /*used=*/false);
}

LeaseTable::Handle LeaseTable::Hold(lease_store::Record record, const std::shared_ptr<LiveJob>& live, bool used) {
  auto lease = std::make_shared<const Lease>(Lease{std::move(record), live, live->Get().value_or(v1::Job())});
  const std::lock_guard lock(mutex_);
  entries_[lease->record.name] = {lease, Clock::now() + lease_time_, used};
  return lease;
}

absl::StatusOr<LeaseTable::Handle> LeaseTable::Renew(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.lease->live->ended()) return NotHeld();
  found->second.expiry = Clock::now() + lease_time_;
  found->second.used = true;
  jobs_.ExpectWorkers();
  return found->second.lease;
}

absl::Status LeaseTable::NotHeld() const {
  RETURN_IF_ERROR(jobs_.CheckServing());  // The next server will honor the lease.
  return absl::AbortedError("The lease is no longer held: it has run out, or its job has ended.");
}

absl::Status LeaseTable::End(const Lease& lease) {
  const std::lock_guard lock(mutex_);
  return entries_.erase(lease.record.name) == 0 || lease.live->ended() ? NotHeld() : absl::OkStatus();
}

absl::Status LeaseTable::Conclude(const Lease& lease, absl::StatusOr<JobOutcome> outcome) {
  RETURN_IF_ERROR(End(lease));
  jobs_.Conclude(*lease.live, lease.job, std::move(outcome));
  return absl::OkStatus();
}

absl::Status LeaseTable::Release(const Lease& lease) {
  RETURN_IF_ERROR(End(lease));
  // Should this fail, the job's next lease replaces the row.
  database_.Write([&](Connection& sql) { return lease_store::Delete(sql, lease.record.name); }).IgnoreError();
  spdlog::info("{} is back from {}", lease.job.name(), lease.record.worker);
  jobs_.PutBack(*lease.live);
  return absl::OkStatus();
}

absl::Status LeaseTable::Forfeit(const Lease& lease, std::string_view cause) {
  constexpr size_t kMaxLostWorkers = 2;
  RETURN_IF_ERROR(End(lease));
  spdlog::warn("{} has lost its worker {}, which {}", lease.job.name(), lease.record.worker, cause);
  const auto lost = database_.Write([&](Connection& sql) { return lease_store::MarkLost(sql, lease.record); });
  if (!lost.ok() || lost->size() < kMaxLostWorkers) {
    jobs_.PutBack(*lease.live);
    return absl::OkStatus();
  }
  jobs_.Conclude(*lease.live, lease.job,
                 absl::AbortedError(fmt::format("The job lost two workers ({}). The last one {} Create the job anew to "
                                                "try again.",
                                                fmt::join(*lost, ", "), cause)));
  return absl::OkStatus();
}

void LeaseTable::Expire() {
  std::vector<Entry> expired;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [name, entry] : entries_) {
      if (entry.expiry < Clock::now()) expired.push_back(entry);
    }
  }
  constexpr std::string_view kSilence = "died or was cut off, perhaps for lack of memory.";
  for (const Entry& entry : expired)
    (entry.used ? Forfeit(*entry.lease, kSilence) : Release(*entry.lease)).IgnoreError();
}

}  // namespace akin
