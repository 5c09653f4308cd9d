#pragma once

#include <memory>
#include <string_view>

#include "server/engine/core/clustering.h"

namespace akin {

// Other points, with each column multiplied by its scale. Both outlive this.
class StretchedPoints final : public Points {
 public:
  StretchedPoints(const Points& points, const Eigen::RowVectorXd& scales) : points_(points), scales_(scales) {}

  RowIndex rows() const override { return points_.rows(); }
  int columns() const override { return points_.columns(); }
  bool sparse() const override { return points_.sparse(); }
  MatrixView Read(RowRange range, Matrix& scratch) const override;
  SparseView ReadSparse(RowRange range, SparseRows& scratch) const override;

 private:
  const Points& points_;
  const Eigen::RowVectorXd& scales_;
};

// Parameters::kind of a saved metric model.
inline constexpr std::string_view kMetricModelKind = "metric";

// A model that stretches each row by `scales`, and places it with the nearest of `centers`, which are stretched
// already.
std::shared_ptr<const Model> MakeMetricModel(Eigen::RowVectorXd scales, Matrix centers);
std::shared_ptr<const Model> LoadMetricModel(const Parameters& parameters);

}  // namespace akin
