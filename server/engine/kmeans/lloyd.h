#pragma once

#include <absl/status/statusor.h>

#include <functional>

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/partition.h"

namespace akin {

struct LloydOptions {
  int iterations = 300;
  // Stops once the centers' squared shifts sum to at most this.
  double shift = 0;
  // In place of Partition::UpdateCenters, for centers that are not means.
  std::function<double(const Partition&, Matrix& centers)> update;
};

// The one Lloyd loop: gives each row to its nearest center and moves the centers to the means, until no row moves or
// a limit is reached. An empty cluster takes the row that is farthest from its center. Returns the iterations run.
absl::StatusOr<int> Lloyd(Partition& partition, Matrix& centers, const LloydOptions& options, Run& run);

}  // namespace akin
