#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/engine/core/run.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/subspace/scatter.h"
#include "server/engine/subspace/subspace.h"

namespace akin {

// The clustering half of the alternation.
class Memberships {
 public:
  virtual ~Memberships() = default;

  virtual ClusterMeans Means(const FloatMatrix& rows) const = 0;
  // Lowers the within-cluster scatter of `projected`, and returns whether that changed anything of note.
  virtual absl::StatusOr<bool> Improve(const FloatMatrix& projected, Run& run) = 0;
};

// k-means from the best of `restarts` starts, which on large data compete on a sample.
absl::StatusOr<CenterClustering> FreshKMeans(const DensePoints<float>& points, int clusters, int restarts,
                                             std::uint64_t seed, Run& run);

// Each row is in one cluster, and moves by k-means.
std::unique_ptr<Memberships> HardMemberships(Labels start, const SubspaceOptions& options);

// Each row is shared among the clusters, and moves by gradient steps. The projected rows must be white.
std::unique_ptr<Memberships> SoftMemberships(const Labels& start, int clusters);

}  // namespace akin
