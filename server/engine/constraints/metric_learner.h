#pragma once

#include <vector>

#include "server/engine/constraints/constrained_lloyd.h"

namespace akin {

// MPCK-means' diagonal metric, as a scale for each column: 1 over its spread within the clusters, where the length of
// a broken must-link adds to that spread, as does the shortness of a broken cannot-link.
class MetricLearner {
 public:
  // Starts from the spread across the must-links. `points` and `graph` outlive this.
  MetricLearner(const Points& points, const ConstraintGraph& graph, double penalty, const Run& run);

  const Eigen::RowVectorXd& scales() const { return scales_; }

  // The penalty of each constraint. `stretched` are the points under scales().
  std::vector<double> Price(const PackedRows& stretched);
  // The best scales for a fit that was made with the latest prices.
  Eigen::RowVectorXd BestScales(const ConstrainedFit& fit) const;
  void set_scales(const Eigen::RowVectorXd& scales) { scales_ = scales; }

 private:
  // Calls `visit(column, squared difference)` for the columns in which two rows may differ.
  template <typename Visit>
  void ForEachGap(RowIndex left, RowIndex right, const Visit& visit) const;
  template <typename Visit>
  void ForEachGap(const PairConstraint& between_nodes, const Visit& visit) const;
  Eigen::RowVectorXd ScalesFor(const Eigen::RowVectorXd& spreads) const;

  const Points& points_;
  const ConstraintGraph& graph_;
  double penalty_;
  // For each column.
  Eigen::RowVectorXd mean_squares_;
  Eigen::RowVectorXd variances_;
  Eigen::RowVectorXd scales_;
  // Two rows about as far apart as any.
  RowIndex farthest_[2] = {0, 0};
  std::vector<double> prices_;
};

}  // namespace akin
