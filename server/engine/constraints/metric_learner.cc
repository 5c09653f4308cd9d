#include "server/engine/constraints/metric_learner.h"

#include <algorithm>

#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/solution.h"

namespace akin {
namespace {

// This share of a column's variance is added to its spread. Without it, a column of two values that the clusters
// follow would get an infinite weight.
constexpr double kMetricRidge = 0.05;
// At the start, a column's variance counts as much as this many must-links.
constexpr double kPriorLinks = 10;

// The sums of each column's values (above) and of their squares (below).
Matrix SumPowers(const Points& points, RowRange range) {
  Matrix sums = Matrix::Zero(2, points.columns());
  if (points.sparse()) {
    SparseRows scratch;
    const SparseView rows = points.ReadSparse(range, scratch);
    for (std::int64_t entry = rows.starts.front(); entry < rows.starts.back(); ++entry) {
      const double value = rows.values[entry];
      sums(0, rows.columns[entry]) += value;
      sums(1, rows.columns[entry]) += value * value;
    }
    return sums;
  }
  Matrix scratch;
  const MatrixView rows = points.Read(range, scratch);
  for (const auto& row : rows.rowwise()) {
    sums.row(0) += row;
    sums.row(1) += row.cwiseAbs2();
  }
  return sums;
}

}  // namespace

template <typename Visit>
void MetricLearner::ForEachGap(RowIndex left, RowIndex right, const Visit& visit) const {
  if (!points_.sparse()) {
    Matrix scratch[2];
    const Eigen::RowVectorXd gaps = points_.Read({left, 1}, scratch[0]) - points_.Read({right, 1}, scratch[1]);
    for (int column = 0; column < gaps.size(); ++column) visit(column, gaps[column] * gaps[column]);
    return;
  }
  SparseRows scratch[2];
  const SparseView one = points_.ReadSparse({left, 1}, scratch[0]);
  const SparseView other = points_.ReadSparse({right, 1}, scratch[1]);
  for (std::int64_t i = one.starts[0], j = other.starts[0]; i < one.starts[1] || j < other.starts[1];) {
    const int one_column = i < one.starts[1] ? one.columns[i] : points_.columns();
    const int other_column = j < other.starts[1] ? other.columns[j] : points_.columns();
    double gap = 0;
    if (one_column <= other_column) gap += one.values[i++];
    if (other_column <= one_column) gap -= other.values[j++];
    visit(std::min(one_column, other_column), gap * gap);
  }
}

template <typename Visit>
void MetricLearner::ForEachGap(const PairConstraint& between_nodes, const Visit& visit) const {
  ForEachGap(graph_.rows()[between_nodes.left], graph_.rows()[between_nodes.right], visit);
}

MetricLearner::MetricLearner(const Points& points, const ConstraintGraph& graph, double penalty, const Run& run)
    : points_(points), graph_(graph), penalty_(penalty) {
  const Matrix means = SumBlocks(points.rows(),
                                 [&](RowRange block) -> Matrix {
                                   return run.stopped() ? Matrix::Zero(2, points.columns()) : SumPowers(points, block);
                                 }) /
                       static_cast<double>(points.rows());
  mean_squares_ = means.row(1);
  variances_ = (mean_squares_ - means.row(0).cwiseAbs2()).cwiseMax(0);
  Eigen::RowVectorXd spreads = kPriorLinks * variances_;
  double links = kPriorLinks;
  for (const PairConstraint& constraint : graph.constraints()) {
    if (!constraint.same || run.stopped()) continue;
    ForEachGap(constraint, [&](int column, double gap) { spreads[column] += gap / 2; });
    ++links;
  }
  scales_ = ScalesFor(spreads / links);
}

Eigen::RowVectorXd MetricLearner::ScalesFor(const Eigen::RowVectorXd& spreads) const {
  // A rare word has hardly any variance, and must not outweigh all others for that.
  const double floor = points_.sparse() ? variances_.dot(variances_) / std::max(variances_.sum(), 1e-300) : 0;
  const Eigen::Array<double, 1, Eigen::Dynamic> ridged =
      spreads.array().max(0) + (kMetricRidge * variances_.array()) + floor;
  const auto varies = variances_.array() > 1e-12 * mean_squares_.array();
  return varies.select(ridged.rsqrt(), 0);
}

std::vector<double> MetricLearner::Price(const PackedRows& stretched) {
  NearestDistances(stretched, stretched.Row(0)).maxCoeff(&farthest_[0]);
  const double diameter = NearestDistances(stretched, stretched.Row(farthest_[0])).maxCoeff(&farthest_[1]);
  prices_.resize(graph_.constraints().size());
  ForEachBlock(std::ssize(prices_), [&](RowRange block) {
    for (RowIndex i = block.first; i < block.end(); ++i) {
      const PairConstraint& constraint = graph_.constraints()[i];
      double length = 0;
      ForEachGap(constraint, [&](int column, double gap) { length += scales_[column] * scales_[column] * gap; });
      prices_[i] = penalty_ * (constraint.same ? length : std::max(0.0, diameter - length));
    }
  });
  return prices_;
}

Eigen::RowVectorXd MetricLearner::BestScales(const ConstrainedFit& fit) const {
  const auto rows = static_cast<double>(points_.rows());
  Eigen::RowVectorXd between = Eigen::RowVectorXd::Zero(points_.columns());
  for (RowIndex cluster = 0; cluster < fit.centers.rows(); ++cluster) {
    if (fit.sums.members[cluster] > 0) between += fit.sums.values.row(cluster).cwiseAbs2() / fit.sums.weights[cluster];
  }
  const Eigen::RowVectorXd within =
      (scales_.array() > 0).select((rows * mean_squares_) - between.cwiseQuotient(scales_.cwiseAbs2()), 0);
  Eigen::RowVectorXd too_long = Eigen::RowVectorXd::Zero(points_.columns());
  Eigen::RowVectorXd too_short = too_long;
  double broken_cannot_links = 0;
  for (std::size_t i = 0; i < prices_.size(); ++i) {
    const PairConstraint& constraint = graph_.constraints()[i];
    if (prices_[i] == 0 || !constraint.BrokenBy(fit.labels)) continue;
    ForEachGap(constraint, [&](int column, double gap) { (constraint.same ? too_long : too_short)[column] += gap; });
    broken_cannot_links += constraint.same ? 0 : 1;
  }
  too_short = -too_short;
  ForEachGap(farthest_[0], farthest_[1],
             [&](int column, double gap) { too_short[column] += broken_cannot_links * gap; });
  // In a single column the cannot-links' term can be negative, which would let its weight grow without bound.
  return ScalesFor((within + (penalty_ * (too_long + too_short.cwiseMax(0)))) / rows);
}

}  // namespace akin
