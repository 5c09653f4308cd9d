#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "server/engine/subspace/subspace.h"

namespace akin {

struct DisKMeansOptions {
  SubspaceOptions subspace;  // Its `dimensions` are not used.
  // The ridge, as a share of the kernel's trace. 0 means the one with the highest marginal likelihood.
  double lambda = 0;
  // The kernels to mix. Each is exp(-distance^2 / (width x the rows' mean squared distance)), or linear for a width
  // of 0. If empty, the linear kernel and three Gaussians that suit the data.
  std::vector<double> widths = {0};
  // The rows that stand for all in a Gaussian kernel.
  int landmarks = 400;
};

// With a Gaussian kernel, `projection` is the linear map that comes nearest to the true one, which `model` holds.
struct DisKMeansClustering : SubspaceClustering {
  double lambda = 0;
  std::vector<double> widths;
  std::vector<double> mix;  // Each kernel's share.
};

// Discriminative k-means (Ye, Zhao and Wu, 2007): k-means with the kernel G (G + lambda I)^-1. Minimizes minus the log
// marginal likelihood, per row, of the cluster indicators under a Gaussian process with covariance G + lambda I.
absl::StatusOr<DisKMeansClustering> DisKMeans(const Points& points, const DisKMeansOptions& options, Run& run);

}  // namespace akin
