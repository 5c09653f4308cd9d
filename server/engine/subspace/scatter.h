#pragma once

#include "server/engine/core/matrix.h"

namespace akin {

// The clusters of centered rows. Sizes are shares of all rows, so that scatter is in units of variance.
struct ClusterMeans {
  // An empty cluster's mean is the origin.
  static ClusterMeans Of(const FloatMatrix& rows, const Labels& labels, int clusters);
  // `sums` has a row for each cluster: the sum of its members, and then their number.
  static ClusterMeans FromSums(const Matrix& sums);

  // The F with F' F = Sb.
  Matrix BetweenFactor() const { return shares.cwiseSqrt().asDiagonal() * means; }
  Matrix Between() const;

  Eigen::VectorXd shares;
  Matrix means;
};

Matrix TotalScatter(const FloatMatrix& rows);

// Orthonormal columns that span the differences between `centers`. There is always one.
Matrix SpanOfCenters(const Matrix& centers);

}  // namespace akin
