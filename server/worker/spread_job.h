#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "server/jobs/method.h"
#include "server/worker/leased_inputs.h"
#include "server/worker/orders.h"
#include "server/worker/world.h"

namespace akin {

// The first rank's side of a job that has shards. That rank runs the job as any worker would, on a table whose rows lie
// on all ranks, and with a method that calls on them all.
class SpreadJob {
 public:
  // The arguments outlive this.
  SpreadJob(World& world, const v1::Lease& lease, LeasedInputs& inputs)
      : world_(world), lease_(lease), inputs_(inputs) {}
  SpreadJob(const SpreadJob&) = delete;
  SpreadJob& operator=(const SpreadJob&) = delete;
  // Waits for every rank's answer. So a job is never handed back as blameless when it has killed one.
  ~SpreadJob();

  // Has each rank fetch its shard, and the inputs give the table of them all. Returns what to run in place of `method`.
  absl::StatusOr<Method> Open(Method method) noexcept;
  // How much of that one's time came after the final assignments.
  double measuring_seconds() const { return measuring_seconds_; }

 private:
  // An exception between an order and its answer would leave the ranks out of step. So these end the worker instead.
  absl::StatusOr<Findings> Cluster(const MethodInput& input, Run& run) noexcept;
  std::string Slice(int rank, RowRange rows) noexcept;

  World& world_;
  const v1::Lease& lease_;
  LeasedInputs& inputs_;
  std::shared_ptr<const StoredTable> own_;
  double measuring_seconds_ = 0;
};

// Sends an order from the first rank to all the others.
void OrderAll(World& world, const Order& order);

}  // namespace akin
