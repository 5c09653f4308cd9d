#pragma once

#include <absl/status/statusor.h>

#include <limits>

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/packed_rows.h"
#include "server/engine/kmeans/solution.h"

namespace akin {

struct LocalSearchOptions {
  // Stops after a pass that gains less than this share of the objective.
  double least_gain = 1e-5;
  // Stops early where the gains are too small to bring the objective below this.
  double target = std::numeric_limits<double>::infinity();
  Keep keep = Keep::kCenters;
};

// A few of Lloyd's iterations, then Hartigan's: a row moves whenever that lowers the objective, counting the shift
// of both means. That escapes many of the partitions at which Lloyd's stop.
absl::StatusOr<Solution> LocalSearch(const PackedRows& packed, Matrix centers, const LocalSearchOptions& options,
                                     const Run& run);

}  // namespace akin
