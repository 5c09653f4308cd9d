#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>

#include "server/engine/core/clustering.h"
#include "server/engine/core/matrix.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"

namespace akin {

// A clustering in which each row belongs to its nearest center, and no cluster is empty. Its model is a center
// model (center_model.h), and its objective the weighted sum of squared distances to the centers.
struct CenterClustering : Clustering {
  Matrix centers;
};

struct KMeansOptions {
  int clusters = 8;
  std::uint64_t seed = 0;
  // Runs from different k-means++ starts, of which the best is returned.
  int restarts = 1;
  int max_iterations = 300;
  // Stops once the centers' squared movements sum to at most this share of the mean column variance, as in
  // scikit-learn. With 0, stops only when no row changes cluster.
  double tolerance = 1e-4;
  // If not empty, the one start: clusters x columns.
  Matrix initial_centers;
  // If not empty, a weight for each row. None is negative; a row of weight 0 is placed, but moves no center.
  std::span<const double> weights;
};

// Greedy k-means++, then Lloyd's iterations. Returns INVALID_ARGUMENT for options that do not fit the data, such as
// more clusters than distinct rows, and CANCELLED if `run` is stopped.
absl::StatusOr<CenterClustering> KMeans(const Points& points, const KMeansOptions& options, Run& run);

// The same for rows in memory, which need not be centered.
absl::StatusOr<CenterClustering> KMeans(const ConstRef<double>& rows, const KMeansOptions& options, Run& run);
absl::StatusOr<CenterClustering> KMeans(const ConstRef<float>& rows, const KMeansOptions& options, Run& run);

}  // namespace akin
