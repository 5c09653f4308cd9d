#include "server/worker/spread_job.h"

#include <new>
#include <utility>

#include "server/results/stored_parameters.h"
#include "server/worker/gathered_table.h"
#include "server/worker/shard_method.h"

namespace akin {
namespace {

// A rank that fails makes the others end with ABORTED, which says less.
void KeepCause(const absl::Status& next, absl::Status& cause) {
  if (cause.ok() || (absl::IsAborted(cause) && !next.ok())) cause = next;
}

}  // namespace

void OrderAll(World& world, const Order& order) {
  const std::string bytes = wire::Encode(order);
  for (int rank = 1; rank < world.size(); ++rank) world.Send(rank, bytes);
}

SpreadJob::~SpreadJob() {
  inputs_.Substitute(nullptr);
  OrderAll(world_, {Order::Kind::kClose});
  for (int rank = 1; rank < world_.size(); ++rank) world_.Receive(rank);
}

absl::StatusOr<Method> SpreadJob::Open(Method method) noexcept {
  OrderAll(world_, {Order::Kind::kOpen, lease_.SerializeAsString()});
  const auto own = inputs_.FetchShard(ShardOfRank(lease_, 0));
  absl::Status status = own.status();
  for (int rank = 1; rank < world_.size(); ++rank) KeepCause(wire::Decode<absl::Status>(world_.Receive(rank)), status);
  RETURN_IF_ERROR(status);
  own_ = *own;
  std::vector<RowIndex> bounds(lease_.shard_bounds().begin(), lease_.shard_bounds().end());
  inputs_.Substitute(
      std::make_shared<GatheredTable>(own_, std::move(bounds), std::bind_front(&SpreadJob::Slice, this)));
  method.find = [this](const MethodInput& input, const auto& /*options*/, Run& run) { return Cluster(input, run); };
  return method;
}

std::string SpreadJob::Slice(int rank, RowRange rows) noexcept {
  world_.Send(rank, wire::Encode(Order{Order::Kind::kSlice, wire::Encode(rows)}));
  return world_.Receive(rank);
}

absl::StatusOr<Findings> SpreadJob::Cluster(const MethodInput& input, Run& run) noexcept {
  OrderAll(world_, {Order::Kind::kCluster, ToStored(input.data.features->Save()).SerializeAsString()});
  absl::StatusOr<ShardFindings> found;
  try {
    Lockstep ranks(world_, run);
    found = FindOnShard(ranks, lease_, inputs_, own_, input.data.features, run);
  } catch (const std::bad_alloc&) {
    found = absl::ResourceExhaustedError("The first rank's shard does not fit in its memory.");
  } catch (const std::exception& error) {
    found = absl::InternalError(error.what());
  }
  absl::Status status = found.status();
  Assignments all;
  if (status.ok()) {
    all = std::move(found->findings.clustering.assignments);
    all.labels.reserve(input.points().rows());
    all.confidence.reserve(input.points().rows());
  }
  for (int rank = 1; rank < world_.size(); ++rank) {
    const auto outcome = wire::Decode<ShardOutcome>(world_.Receive(rank));
    KeepCause(outcome.status(), status);
    if (!status.ok()) continue;
    const auto& [labels, confidence] = *outcome;
    all.labels.insert(all.labels.end(), labels.begin(), labels.end());
    all.confidence.insert(all.confidence.end(), confidence.begin(), confidence.end());
  }
  RETURN_IF_ERROR(status);
  found->findings.clustering.assignments = std::move(all);
  measuring_seconds_ = found->measuring_seconds;
  return std::move(found->findings);
}

}  // namespace akin
