#include "server/engine/subspace/kernel_mix.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/linear_algebra.h"
#include "server/engine/core/product.h"

namespace akin {

KernelMix::KernelMix(const FloatMatrix& rows, std::vector<Eigen::Index> columns, double lambda)
    : rows_(static_cast<double>(rows.rows())),
      total_(TotalScatter(rows)),
      columns_(std::move(columns)),
      lambda_(lambda) {
  constexpr double kFirstLambda = 0.01;
  weights_.setOnes(std::ssize(columns_));
  weights_ /= weights_.sum() * (lambda > 0 ? lambda : kFirstLambda);
}

absl::StatusOr<Subspace> KernelMix::Tune(const ClusterMeans& clusters) {
  constexpr int kMostSteps = 8;
  constexpr double kLeastGain = 1e-5;
  ASSIGN_OR_RETURN(Evidence best, Weigh(clusters, weights_));
  for (int step = 0; step < kMostSteps; ++step) {
    ASSIGN_OR_RETURN(Evidence next, Weigh(clusters, best.proposal));
    if (!(next.subspace.objective < best.subspace.objective - kLeastGain)) break;
    weights_ = best.proposal;
    best = std::move(next);
  }
  return std::move(best.subspace);
}

// With Z the weighted columns and L the k - 1 orthonormal cluster indicators, L = Z B + noise, where B and the noise
// have the same unknown variance. Putting in its best value leaves (n - 1) log(residual) + log det(I + Z'Z).
absl::StatusOr<KernelMix::Evidence> KernelMix::Weigh(const ClusterMeans& clusters,
                                                     const Eigen::VectorXd& weights) const {
  Eigen::VectorXd scales(total_.rows());
  for (Eigen::Index kernel = 0, first = 0; kernel < weights.size(); first += columns_[kernel++]) {
    const double trace = total_.diagonal().segment(first, columns_[kernel]).sum();
    scales.segment(first, columns_[kernel]).setConstant(trace > 0 ? std::sqrt(weights[kernel] / trace) : 1);
  }
  Matrix precision = scales.asDiagonal() * total_ * scales.asDiagonal();
  precision.diagonal().array() += 1;
  ASSIGN_OR_RETURN(const Matrix covariance, InvertPositiveDefinite(precision));
  ASSIGN_OR_RETURN(const Matrix root, CholeskyFactor(covariance));
  const Matrix targets = clusters.BetweenFactor() * scales.asDiagonal();
  const Matrix coefficients = Product(targets, covariance);
  const auto indicators = static_cast<double>(std::max<Eigen::Index>(1, clusters.means.rows() - 1));
  const double residual = std::max(1e-9, indicators - coefficients.cwiseProduct(targets).sum());
  const double log_determinant = -2 * root.diagonal().array().log().sum();

  Evidence evidence{.subspace = {scales.asDiagonal() * root,
                                 (((rows_ - 1) * std::log(residual / indicators)) + log_determinant) / rows_},
                    .proposal = weights};
  // MacKay's update: the size of a kernel's coefficients, over the number that the data determines.
  for (Eigen::Index kernel = 0, first = 0; kernel < weights.size(); first += columns_[kernel++]) {
    const double determined = (1 - covariance.diagonal().segment(first, columns_[kernel]).array()).sum();
    const double size = coefficients.middleCols(first, columns_[kernel]).squaredNorm() * (rows_ - 1) / residual;
    evidence.proposal[kernel] = std::clamp(weights[kernel] * size / std::max(determined, 1e-12), 1e-6, 1e8);
  }
  if (lambda_ > 0) evidence.proposal /= evidence.proposal.sum() * lambda_;
  return evidence;
}

}  // namespace akin
