#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <vector>

#include "server/engine/core/clustering.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"

// Methods that alternate between a projection and the clusters of the projected rows. St, Sb and Sw are the total,
// between-cluster and within-cluster scatter. Each returns INVALID_ARGUMENT for options that do not fit the data, and
// CANCELLED if `run` is stopped.
namespace akin {

struct SubspaceOptions {
  int clusters = 8;
  std::uint64_t seed = 0;
  // The principal components to work in. With as many as there are rows, every partition is separable and the start
  // never moves. 0 means max(50, 2k), but at most a quarter of the rows.
  int components = 0;
  // Of the subspace. 0 means k - 1.
  int dimensions = 0;
  int max_rounds = 30;
  // The k-means++ starts that are tried at first, and again in the subspace whenever the clusters settle.
  int restarts = 10;
  // If not empty, the start: a cluster below `clusters` for each row.
  Labels initial_labels;
};

// Each row belongs to the nearest center in the subspace.
struct SubspaceClustering : Clustering {
  // A row's coordinates are (row - mean) * projection.
  Eigen::RowVectorXd mean;
  Matrix projection;
  // The objective of each round. It never rises.
  std::vector<double> objectives;
};

// Adaptive dimension reduction (Ding, He, Zha and Simon, 2002): the subspace is the span of the clusters' means. Ends
// with k-means in the full space. Minimizes tr Sw.
absl::StatusOr<SubspaceClustering> Adr(const Points& points, const SubspaceOptions& options, Run& run);

struct LdaKMeansOptions {
  SubspaceOptions subspace;
  // Added to Sw, as a share of its mean eigenvalue at the start, to keep it invertible.
  double ridge = 1e-3;
};

// Alternates k-means with the discriminant subspace of its clusters (Ding and Li, 2007). Minimizes the logarithm of
// Wilks' lambda, det Sw / det St.
absl::StatusOr<SubspaceClustering> LdaKMeans(const Points& points, const LdaKMeansOptions& options, Run& run);
// The same for rows that are already reduced: every column is kept, unless `components` is given.
absl::StatusOr<SubspaceClustering> LdaKMeans(const ConstRef<float>& rows, LdaKMeansOptions options, Run& run);

// Discriminative cluster analysis (De la Torre and Kanade, 2006), with soft memberships. Minimizes
// -tr[(Q' St Q)^-1 Q' Sb Q]. `ridge` is a share of the mean eigenvalue of St.
absl::StatusOr<SubspaceClustering> Dca(const Points& points, const LdaKMeansOptions& options, Run& run);

// Adaptive subspace iteration (Li, Ma and Ogihara, 2004): the subspace in which the clusters are tightest. Minimizes
// tr Q' Sw Q. With 0 clusters, reads their number from the widest gap in the spectrum. Directions in which nothing
// varies much are tight for any clusters, so 0 components means only k.
absl::StatusOr<SubspaceClustering> Asi(const Points& points, SubspaceOptions options, Run& run);

struct EmbeddedOptions {
  SubspaceOptions subspace;
  // 0 is PCA and then k-means, 1 is Adr, 2 is the maximum margin criterion, and a large value is Asi.
  double lambda = 2;
};

// Discriminative embedded clustering (Hou, Nie, Yi and Tao, 2015). Minimizes tr Q' (lambda Sw - St) Q.
absl::StatusOr<SubspaceClustering> DiscriminativeEmbedded(const Points& points, const EmbeddedOptions& options,
                                                          Run& run);

}  // namespace akin
