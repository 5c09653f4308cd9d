#include "server/engine/kmeans/lloyd.h"

#include "proto/status/macros.h"
#include "server/engine/kmeans/solution.h"

namespace akin {
namespace {

void FillEmptyClusters(Partition& partition, const Matrix& centers) {
  const RowIndex empty = partition.EmptyClusters();
  if (empty == 0) return;
  const std::vector<RowIndex>& members = partition.sums().members;
  std::int32_t cluster = 0;
  const Shard& shard = partition.packed().shard();
  for (const FarRow& far : FarthestRows(partition.packed(), centers, empty)) {
    while (members[cluster] > 0) ++cluster;
    const RowIndex row = far.row - shard.first();
    if (shard.Holds(far.row) && members[partition.labels()[row]] > 1) partition.Move(row, cluster);
    partition.ShareMoves();
  }
  partition.Refresh();
}

}  // namespace

absl::StatusOr<int> Lloyd(Partition& partition, Matrix& centers, const LloydOptions& options, Run& run) {
  for (int iteration = 1; iteration <= options.iterations; ++iteration) {
    const RowIndex moved = partition.Assign(centers, run);
    RETURN_IF_ERROR(run.Checkpoint("Moving centers", iteration, options.iterations));
    FillEmptyClusters(partition, centers);
    const double shift = options.update ? options.update(partition, centers) : partition.UpdateCenters(centers);
    if (moved == 0 || shift <= options.shift) return iteration;
  }
  return options.iterations;
}

}  // namespace akin
