#pragma once

#include <absl/status/statusor.h>

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/partition.h"

namespace akin {

struct LloydLimits {
  int iterations = 300;
  // Stops once the centers' squared shifts sum to at most this.
  double shift = 0;
};

// The one Lloyd loop: gives each row to its nearest center and moves the centers to the means, until no row moves or
// a limit is reached. An empty cluster takes the row that is farthest from its center. Returns the iterations run.
absl::StatusOr<int> Lloyd(Partition& partition, Matrix& centers, const LloydLimits& limits, Run& run);

}  // namespace akin
