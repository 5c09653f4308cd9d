#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "server/engine/subspace/alternation.h"

namespace akin {

// The subspace rule of discriminative k-means. Each kernel is the Gram matrix of some columns of the rows, and has a
// weight: its share of the mix, over lambda.
class KernelMix {
 public:
  // `columns` gives the number of each kernel's columns, in order. A `lambda` of 0 is tuned.
  KernelMix(const FloatMatrix& rows, std::vector<Eigen::Index> columns, double lambda);

  // Moves the weights to explain `clusters` better, and returns the basis in which k-means does the same.
  absl::StatusOr<Subspace> Tune(const ClusterMeans& clusters);

  const Eigen::VectorXd& weights() const { return weights_; }

 private:
  struct Evidence {
    Subspace subspace;
    Eigen::VectorXd proposal;  // Likely better weights.
  };

  absl::StatusOr<Evidence> Weigh(const ClusterMeans& clusters, const Eigen::VectorXd& weights) const;

  double rows_;
  Matrix total_;
  std::vector<Eigen::Index> columns_;
  double lambda_;
  Eigen::VectorXd weights_;
};

}  // namespace akin
