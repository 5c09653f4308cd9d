#pragma once

#include <absl/status/statusor.h>

#include "server/engine/core/clustering.h"
#include "server/engine/graph/graph_sample.h"

namespace akin {

struct SpectralClustering : Clustering {
  // Of the graph. With more than there are clusters, it cannot tell which of them belong together.
  int pieces = 1;
};

// k-means on the spectral embedding of the neighbor graph. Finds clusters of any shape that thin regions set apart.
absl::StatusOr<SpectralClustering> Spectral(const Points& points, int clusters, const GraphOptions& options, Run& run);

}  // namespace akin
