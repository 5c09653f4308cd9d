#include "server/engine/constraints/metric_model.h"

#include <string>
#include <utility>

#include "server/engine/kmeans/center_model.h"

namespace akin {
namespace {

class MetricModel final : public Model {
 public:
  MetricModel(Eigen::RowVectorXd scales, Matrix centers)
      : scales_(std::move(scales)), nearest_(MakeCenterModel(std::move(centers))) {}

  absl::StatusOr<Assignments> Place(const Points& points, Run& run) const override {
    return nearest_->Place(StretchedPoints(points, scales_), run);  // It checks the columns before it reads.
  }

  Parameters Save() const override {
    Parameters saved = nearest_->Save();
    saved.kind = std::string(kMetricModelKind);
    saved.matrices["scales"] = scales_;
    return saved;
  }

 private:
  Eigen::RowVectorXd scales_;
  std::shared_ptr<const Model> nearest_;
};

}  // namespace

MatrixView StretchedPoints::Read(RowRange range, Matrix& scratch) const {
  const MatrixView values = points_.Read(range, scratch);
  if (values.data() != scratch.data()) scratch = Matrix(values);
  scratch.topRows(range.count).array().rowwise() *= scales_.array();
  return {scratch.data(), range.count, columns()};
}

SparseView StretchedPoints::ReadSparse(RowRange range, SparseRows& scratch) const {
  SparseRows unstretched;
  const SparseView rows = points_.ReadSparse(range, unstretched);
  scratch = {};
  for (RowIndex row = 0; row < range.count; ++row) {
    for (std::int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      scratch.columns.push_back(rows.columns[entry]);
      scratch.values.push_back(static_cast<float>(rows.values[entry] * scales_[rows.columns[entry]]));
    }
    scratch.starts.push_back(std::ssize(scratch.columns));
  }
  return SparseView::Of(scratch);
}

std::shared_ptr<const Model> MakeMetricModel(Eigen::RowVectorXd scales, Matrix centers) {
  return std::make_shared<MetricModel>(std::move(scales), std::move(centers));
}

std::shared_ptr<const Model> LoadMetricModel(const Parameters& parameters) {
  return MakeMetricModel(parameters.matrices.at("scales"), parameters.matrices.at("centers"));
}

}  // namespace akin
