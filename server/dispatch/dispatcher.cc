#include "server/dispatch/dispatcher.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/common/names.h"
#include "server/common/timestamps.h"
#include "server/datasets/table_slice.h"
#include "server/dispatch/parts.h"
#include "server/dispatch/result_check.h"
#include "server/engine/core/wire.h"
#include "server/engine/kmeans/shards.h"

namespace akin {
namespace {

// No message starts with this byte, so the server's own runs never load what a worker has saved.
constexpr std::string_view kWorkerCheckpointMark("\0", 1);

absl::Status CheckWorker(const v1::LeaseJobRequest& request) {
  constexpr int kMaxRanks = 1 << 16;
  if (request.version() != AKIN_VERSION) {
    return absl::FailedPreconditionError(fmt::format(
        R"(The worker is of version "{:.40}", and the server of {}. Run the same.)", request.version(), AKIN_VERSION));
  }
  if (request.worker().empty() || request.ranks() < 1 || request.ranks() > kMaxRanks || request.memory_bytes() < 1) {
    return absl::InvalidArgumentError(fmt::format("A worker has a name, memory, and 1 to {} ranks.", kMaxRanks));
  }
  return CheckLength("The worker's name", request.worker(), kMaxNameBytes);
}

// The first rank also holds every row's assignment, and its class or weight.
std::int64_t MemoryOfFirstRank(const v1::Lease& lease) {
  constexpr std::int64_t kBytesPerRow = 16;
  const std::int64_t alone = lease.job().estimated_memory_bytes();
  if (lease.shard_bounds().empty()) return alone;
  return (alone / (lease.shard_bounds_size() - 1)) + (kBytesPerRow * lease.dataset().row_count());
}

// Whether the job's features or options name this resource.
bool IsNamedBy(const v1::Job& job, const std::string& name) {
  return name == job.features().word_vectors() || name == job.features().codes_of() ||
         std::ranges::any_of(job.options(), [&](const auto& option) { return option.second == name; });
}

// A job reads no id, and of the ignored columns only those that describe its clusters.
std::vector<int> ColumnsToSend(const StoredTable& table, bool all) {
  const std::vector<int> telling = TellingColumns(table);
  std::vector<int> columns;
  for (int column = 0; column < std::ssize(table.columns()); ++column) {
    const v1::ColumnRole role = table.dataset().columns(column).role();
    const bool unread = role == v1::COLUMN_ROLE_ID || role == v1::COLUMN_ROLE_IGNORED;
    if (all || !unread || std::ranges::count(telling, column) > 0) columns.push_back(column);
  }
  return columns;
}

absl::Status StreamCut() { return absl::UnavailableError("The stream ended before its last byte."); }

absl::Status ErrorOf(const v1::JobError& error) {
  constexpr size_t kMaxMessageBytes = 4096;
  const bool canonical = error.code() > 0 && error.code() <= static_cast<int>(absl::StatusCode::kUnauthenticated);
  return {canonical ? static_cast<absl::StatusCode>(error.code()) : absl::StatusCode::kUnknown,
          error.message().size() <= kMaxMessageBytes ? error.message() : "The worker's error is too long to keep."};
}

}  // namespace

Dispatcher::Dispatcher(Storage& storage, Datasets& datasets, Results& results, Jobs& jobs,
                       CampaignAnswers campaign_answers, std::chrono::milliseconds lease_time)
    : storage_(storage),
      datasets_(datasets),
      results_(results),
      jobs_(jobs),
      campaign_answers_(std::move(campaign_answers)),
      leases_(storage.database(), jobs, lease_time) {}

std::optional<v1::Lease> Dispatcher::Plan(const v1::Job& job, const v1::LeaseJobRequest& worker) {
  v1::Lease lease;
  *lease.mutable_job() = job;
  v1::GetDatasetRequest request;
  request.set_name(job.dataset());
  request.set_revision(job.dataset_revision());
  absl::StatusOr<v1::Dataset> dataset = datasets_.Get(request);
  const absl::StatusOr<const Method*> method = FindMethod(job.method());
  if (!dataset.ok() || !method.ok()) return lease;  // The worker meets the same error, and fails the job with it.
  *lease.mutable_dataset() = *std::move(dataset);
  if ((*method)->traits.takes_shards && job.clusters() > 0) {
    const std::vector<RowIndex> bounds = ShardBounds(lease.dataset().row_count(), job.clusters(), worker.ranks());
    lease.mutable_shard_bounds()->Add(bounds.begin(), bounds.end());
  }
  return MemoryBudget(worker.memory_bytes()).CheckFits(MemoryOfFirstRank(lease)).ok() ? std::optional(lease)
                                                                                      : std::nullopt;
}

absl::StatusOr<v1::LeaseJobResponse> Dispatcher::LeaseJob(const Call& call, const v1::LeaseJobRequest& request) {
  // A call that waits holds a thread. A few are enough to start a job at once, and the others come back soon.
  constexpr int kMaxWaitingCalls = 16;
  constexpr std::chrono::seconds kLongestWait(1);
  RETURN_IF_ERROR(CheckWorker(request));
  jobs_.ExpectWorkers();
  const bool may_wait = ++waiting_calls_ <= kMaxWaitingCalls;
  const absl::Cleanup leave = [&] { --waiting_calls_; };
  std::optional<v1::Lease> plan;
  const std::shared_ptr<LiveJob> live =
      jobs_.Take(request.worker(), may_wait ? kLongestWait : std::chrono::seconds(0), [&](LiveJob& queued) {
        const absl::StatusOr<v1::Job> job = queued.Get();
        if (!job.ok() || !call.Check().ok()) return false;
        plan = Plan(*job, request);
        if (!plan) queued.Report(kWaitingForMemory, 0);
        return plan.has_value();
      });
  RETURN_IF_ERROR(jobs_.CheckServing());
  v1::LeaseJobResponse response;
  if (live == nullptr) return response;
  ASSIGN_OR_RETURN(const LeaseTable::Handle lease, leases_.Grant(live));
  plan->set_name(lease->record.name);
  plan->set_seconds(std::chrono::duration<double>(leases_.lease_time()).count());
  *response.mutable_lease() = *std::move(plan);
  return response;
}

absl::Status Dispatcher::RenewLease(const v1::RenewLeaseRequest& request) {
  ASSIGN_OR_RETURN(const LeaseTable::Handle lease, leases_.Renew(request.lease()));
  const v1::JobProgress& progress = request.progress();
  RETURN_IF_ERROR(CheckLength("progress.stage", progress.stage(), kMaxNameBytes));
  lease->live->Report(progress.stage(), std::isnan(progress.fraction()) ? 0 : progress.fraction());
  return absl::OkStatus();
}

absl::Status Dispatcher::ReleaseLease(const v1::ReleaseLeaseRequest& request) {
  ASSIGN_OR_RETURN(const LeaseTable::Handle lease, leases_.Renew(request.lease()));
  return leases_.Release(*lease);
}

absl::Status Dispatcher::ReadInput(const v1::ReadInputRequest& request, Sender<v1::InputPart> send) {
  ASSIGN_OR_RETURN(const LeaseTable::Handle lease, leases_.Renew(request.lease()));
  const v1::Job& job = lease->job;
  const std::string& name = request.name();
  const auto send_while_held = [&](const v1::InputPart& part) -> absl::Status {
    RETURN_IF_ERROR(leases_.Renew(request.lease()).status());
    return send(part);
  };
  const auto send_whole = [&](const v1::InputPart& header, std::string_view bytes) {
    return PartWriter<v1::InputPart>(header, send_while_held).Finish(bytes);
  };
  if (name == job.name()) {
    const std::shared_ptr<const MappedFile> file = storage_.checkpoints().Load(lease->record.job);
    const std::string_view bytes = file != nullptr ? file->bytes() : "";
    return send_whole({}, bytes.starts_with(kWorkerCheckpointMark) ? bytes.substr(1) : bytes);
  }
  if (name != job.dataset() && (name.empty() || !IsNamedBy(job, name))) {
    return absl::PermissionDeniedError(fmt::format(R"({} does not name "{:.80}".)", job.name(), name));
  }
  if (name.starts_with("campaigns/")) {
    ASSIGN_OR_RETURN(const std::vector<Answer> answers, campaign_answers_(name, job.dataset()));
    return send_whole({}, wire::Encode(answers));
  }
  if (!name.starts_with("results/")) return SendRows(job, request, send_while_held);
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> result, results_.Open(name));
  v1::InputPart header;
  *header.mutable_dataset() = result->table()->dataset();
  *header.mutable_result() = result->summary();
  return send_whole(header, result->file_bytes());
}

absl::Status Dispatcher::SendRows(const v1::Job& job, const v1::ReadInputRequest& request, Sender<v1::InputPart> send) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const StoredTable> table,
                   datasets_.Open(request.name(), request.name() == job.dataset() ? job.dataset_revision() : 0));
  RowRange rows{request.first_row(), request.row_count()};
  if (rows.first < 0 || rows.count < 0 || rows.count > table->rows() - rows.first) {
    return absl::OutOfRangeError(fmt::format("{} has {} rows.", request.name(), table->rows()));
  }
  if (rows.count == 0) rows.count = table->rows() - rows.first;
  v1::InputPart header;
  *header.mutable_dataset() = table->dataset();
  PartWriter<v1::InputPart> writer(std::move(header), send);
  RETURN_IF_ERROR(WriteSlice(*table, ColumnsToSend(*table, IsNamedBy(job, request.name())), rows,
                             [&](std::string_view bytes) { return writer.Write(bytes); }));
  return writer.Finish();
}

absl::Status Dispatcher::SaveCheckpoint(Receiver<v1::SaveCheckpointRequest> receive) {
  constexpr std::int64_t kMaxBytes = 1 << 30;
  v1::SaveCheckpointRequest part;
  if (!receive(part)) return StreamCut();
  ASSIGN_OR_RETURN(const LeaseTable::Handle lease, leases_.Renew(part.lease()));
  const std::int64_t size = part.size_bytes();
  if (size < 0 || size > kMaxBytes) return absl::OutOfRangeError("A checkpoint may have 1 GiB.");
  std::string bytes(kWorkerCheckpointMark);
  for (bytes += part.data(); std::ssize(bytes) <= size; bytes += part.data()) {
    if (!receive(part)) return StreamCut();
  }
  RETURN_IF_ERROR(leases_.Renew(lease->record.name).status());
  RETURN_IF_ERROR(storage_.checkpoints().Save(lease->record.job, bytes));
  // A job that gets further with each worker is not killing them over and over.
  return storage_.database().Write([&](Connection& sql) { return lease_store::ForgetLost(sql, lease->record.job); });
}

absl::Status Dispatcher::FinishJob(Receiver<v1::FinishJobRequest> receive) {
  v1::FinishJobRequest first;
  if (!receive(first)) return StreamCut();
  ASSIGN_OR_RETURN(const LeaseTable::Handle lease, leases_.Renew(first.outcome().lease()));
  if (first.outcome().has_error()) return leases_.Conclude(*lease, ErrorOf(first.outcome().error()));
  absl::StatusOr<JobOutcome> outcome = ReceiveResult(*lease, std::move(first), receive);
  if (absl::IsUnavailable(outcome.status())) return outcome.status();
  if (!absl::IsInvalidArgument(outcome.status())) return leases_.Conclude(*lease, std::move(outcome));
  const std::string cause = fmt::format("sent an unsound result: {}", std::string(outcome.status().message()));
  RETURN_IF_ERROR(leases_.Forfeit(*lease, cause));
  return outcome.status();
}

absl::StatusOr<JobOutcome> Dispatcher::ReceiveResult(const LeaseTable::Lease& lease, v1::FinishJobRequest first,
                                                     Receiver<v1::FinishJobRequest> receive) {
  const v1::Job& job = lease.job;
  ASSIGN_OR_RETURN(const auto table, datasets_.Open(job.dataset(), job.dataset_revision()));
  v1::FinishJobRequest::Outcome& claimed = *first.mutable_outcome();
  RETURN_IF_ERROR(CheckResultSize(table->rows(), claimed.file_bytes()));
  ASSIGN_OR_RETURN(const std::unique_ptr<FileWriter> writer, storage_.files().Create());
  RETURN_IF_ERROR(writer->Append(first.data()));
  for (v1::FinishJobRequest part; writer->size() < claimed.file_bytes();) {
    if (!receive(part)) return StreamCut();
    RETURN_IF_ERROR(leases_.Renew(lease.record.name).status());
    RETURN_IF_ERROR(writer->Append(part.data()));
  }

  // What the server knows, it does not take from the worker.
  v1::Result& summary = *claimed.mutable_result();
  summary.clear_name();
  summary.set_dataset(job.dataset());
  summary.set_dataset_revision(job.dataset_revision());
  summary.set_source(job.name());
  summary.set_method(job.method());
  summary.set_row_count(table->rows());
  *summary.mutable_create_time() = Now();
  ASSIGN_OR_RETURN(const std::string file, writer->Commit());
  JobOutcome outcome;
  outcome.draft = std::make_unique<ResultDraft>(storage_.files(), file, summary);
  outcome.compute_seconds = std::isfinite(claimed.compute_seconds()) ? std::max(0.0, claimed.compute_seconds()) : 0;
  if (ChecksumInName(file) != claimed.file_checksum()) return absl::InvalidArgumentError("It fails its checksum.");
  ASSIGN_OR_RETURN(const auto mapped, storage_.files().Map(file, /*verify=*/false));
  RETURN_IF_ERROR(CheckResult(*table, summary, mapped->bytes()));
  return outcome;
}

}  // namespace akin
