#include "server/worker/follower.h"

#include <malloc.h>

#include <numeric>
#include <utility>

#include "server/common/messages.h"
#include "server/datasets/table_slice.h"
#include "server/engine/core/parallel.h"
#include "server/results/stored_parameters.h"
#include "server/worker/orders.h"
#include "server/worker/shard_method.h"

namespace akin {
namespace {

// One rank's part in one job.
class HeldShard {
 public:
  HeldShard(World& world, const Workplace& workplace, std::stop_token stop)
      : world_(world), workplace_(workplace), stop_(std::move(stop)) {}

  absl::Status Open(std::string_view lease) {
    return workplace_.Supervise(stop_, nullptr, [&](Run& /*run*/) -> absl::Status {
      ASSIGN_OR_RETURN(lease_, ParseStored<v1::Lease>(lease));
      ASSIGN_OR_RETURN(rows_, inputs_.FetchShard(ShardOfRank(lease_, world_.rank())));
      return absl::OkStatus();
    });
  }

  std::string Slice(RowRange range) const {
    std::vector<int> columns(rows_->columns().size());
    std::iota(columns.begin(), columns.end(), 0);
    std::string bytes;
    WriteSlice(*rows_, columns, range, AppendingTo(bytes)).IgnoreError();  // Only a sink can fail.
    return bytes;
  }

  ShardOutcome Cluster(std::string_view saved_features) {
    absl::StatusOr<ShardFindings> found;
    RETURN_IF_ERROR(workplace_.Supervise(stop_, nullptr, [&](Run& run) -> absl::Status {
      Lockstep ranks(world_, run);
      ASSIGN_OR_RETURN(const auto stored, ParseStored<stored::Parameters>(saved_features));
      ASSIGN_OR_RETURN(const auto features, LoadStoredFeatures(stored));
      WithThreads(workplace_.ThreadsFor(lease_.job().threads()),
                  [&] { found = FindOnShard(ranks, lease_, inputs_, rows_, features, run); });
      return found.status();
    }));
    Assignments& assignments = found->findings.clustering.assignments;
    return std::tuple(std::move(assignments.labels), std::move(assignments.confidence));
  }

 private:
  World& world_;
  const Workplace& workplace_;
  const std::stop_token stop_;
  v1::Lease lease_;
  LeasedInputs inputs_{workplace_.server, lease_, workplace_.scratch};
  std::shared_ptr<const StoredTable> rows_;
};

}  // namespace

void Follow(World& world, const Workplace& workplace, const std::stop_token& stop) {
  std::optional<HeldShard> shard;
  while (true) {
    const auto order = wire::Decode<Order>(world.Receive(0));
    switch (order.kind) {
      case Order::Kind::kOpen:
        world.Send(0, wire::Encode(shard.emplace(world, workplace, stop).Open(order.bytes)));
        break;
      case Order::Kind::kSlice:
        world.Send(0, shard->Slice(wire::Decode<RowRange>(order.bytes)));
        break;
      case Order::Kind::kCluster:
        world.Send(0, wire::Encode(shard->Cluster(order.bytes)));
        break;
      case Order::Kind::kClose:
        shard.reset();
        malloc_trim(0);
        world.Send(0, "");
        break;
      case Order::Kind::kExit:
        return;
    }
  }
}

}  // namespace akin
