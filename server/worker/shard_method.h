#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/engine/core/ranks.h"
#include "server/jobs/method.h"
#include "server/worker/leased_inputs.h"
#include "server/worker/world.h"

namespace akin {

// The world as the engine sees it, for one run of a method. A rank that fails or is stopped gives no bytes to its next
// exchange, where all the others then leave too. So none waits for a rank that has gone on to something else.
class Lockstep final : public Ranks {
 public:
  Lockstep(World& world, const Run& run) : world_(world), run_(run) {}
  Lockstep(const Lockstep&) = delete;
  Lockstep& operator=(const Lockstep&) = delete;
  ~Lockstep() override;

  int rank() const override { return world_.rank(); }
  int size() const override { return world_.size(); }
  std::vector<std::string> AllGather(std::string_view bytes) override;

 private:
  World& world_;
  const Run& run_;
  bool left_ = false;
};

// The rows that the lease gives to a rank.
RowRange ShardOfRank(const v1::Lease& lease, int rank);

struct ShardFindings {
  Findings findings;  // Its assignments are of this rank's rows.
  // The time after the final assignments.
  double measuring_seconds = 0;
};

// Runs the job's method on this rank's `rows` and measures the clusters, as every rank does at once. Returns ABORTED if
// it is another rank that has failed.
absl::StatusOr<ShardFindings> FindOnShard(Ranks& ranks, const v1::Lease& lease, LeasedInputs& inputs,
                                          const std::shared_ptr<const StoredTable>& rows,
                                          const std::shared_ptr<const Features>& features, Run& run);

}  // namespace akin
