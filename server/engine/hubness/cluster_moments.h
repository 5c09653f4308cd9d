#pragma once

#include "server/engine/core/points.h"

namespace akin {

// The mean and variance of each feature in each cluster. Those of an empty cluster are 0.
struct ClusterMoments {
  // A row with a negative label is left out.
  static ClusterMoments Of(const Points& points, const Labels& labels, int clusters);

  double SumOfSquares() const { return sizes.dot(variances.rowwise().sum()); }

  Eigen::VectorXd sizes;
  Matrix means;
  Matrix variances;
};

}  // namespace akin
