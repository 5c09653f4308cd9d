#include "server/engine/deep/input_map.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/random.h"
#include "server/engine/features/sparse.h"

namespace akin {
namespace {

constexpr RowIndex kRowsToFitInputs = 12'000;
constexpr double kFarthestInput = 10;  // In lengths of a typical row.

// `values` is not empty.
double MedianOf(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

// The squared distance of each of these rows from `mean`.
Eigen::VectorXd SquaredOffsets(const Points& points, std::span<const RowIndex> rows, const Eigen::RowVectorXd& mean) {
  if (!points.sparse()) return (GatherRows(points, rows).rowwise() - mean).rowwise().squaredNorm();
  const SparseRows sparse = GatherSparseRows(points, rows);
  Eigen::VectorXd offsets = Eigen::VectorXd::Constant(sparse.rows(), mean.squaredNorm());
  for (RowIndex row = 0; row < sparse.rows(); ++row) {
    for (std::int64_t entry = sparse.starts[row]; entry < sparse.starts[row + 1]; ++entry) {
      offsets[row] += sparse.values[entry] * (sparse.values[entry] - (2 * mean[sparse.columns[entry]]));
    }
  }
  return offsets;
}

}  // namespace

absl::StatusOr<InputMap> InputMap::Fit(const Points& points, std::span<const RowIndex> rows, int components,
                                       std::uint64_t seed, Run& run) {
  InputMap map;
  if (components > 0 && components < points.columns()) {
    ASSIGN_OR_RETURN(map.pca_,
                     FitPca(points, {.components = components, .sample_rows = kRowsToFitInputs, .seed = seed}, run));
  }
  std::vector<RowIndex> few = Random(seed).Sample(std::ssize(rows), 2 * kBlockRows);
  for (RowIndex& row : few) row = rows[row];
  ASSIGN_OR_RETURN(const Matrix coordinates, map.Coordinates(points, few, run));
  map.center_.resize(coordinates.cols());
  for (RowIndex column = 0; column < coordinates.cols(); ++column) {
    map.center_[column] = MedianOf({coordinates.col(column).begin(), coordinates.col(column).end()});
  }
  std::vector<double> lengths;
  for (const auto row : coordinates.rowwise()) {
    if (const double length = (row - map.center_).stableNorm(); length > 1e-300) lengths.push_back(length);
  }
  if (!lengths.empty()) map.scale_ = std::sqrt(map.input_columns()) / MedianOf(lengths);
  return map;
}

InputMap InputMap::Load(const Parameters& saved) {
  InputMap map;
  if (!saved.parts.empty()) map.pca_ = Pca::Load(saved.parts.front());
  map.center_ = saved.matrices.at("center");
  map.scale_ = saved.scalars.at("scale");
  return map;
}

Parameters InputMap::Save() const {
  Parameters saved{.kind = "inputs", .scalars = {{"scale", scale_}}, .matrices = {{"center", center_}}};
  if (pca_) saved.parts.push_back(pca_->Save());
  return saved;
}

absl::StatusOr<Matrix> InputMap::Coordinates(const Points& points, std::span<const RowIndex> rows, Run& run) const {
  if (!pca_) return GatherRows(points, rows);
  ASSIGN_OR_RETURN(const FloatMatrix projected,
                   points.sparse() ? Project(SparsePoints(GatherSparseRows(points, rows), points.columns()), *pca_, run)
                                   : Project(DensePoints<double>(GatherRows(points, rows)), *pca_, run));
  return Matrix(projected.cast<double>());
}

absl::StatusOr<FloatMatrix> InputMap::Apply(const Points& points, std::span<const RowIndex> rows, Run& run) const {
  const double farthest = kFarthestInput * std::sqrt(input_columns());
  FloatMatrix inputs(rows.size(), input_columns());
  for (RowIndex first = 0; first < inputs.rows(); first += kBlockRows) {
    RETURN_IF_ERROR(run.Check());
    ASSIGN_OR_RETURN(Matrix block,
                     Coordinates(points, rows.subspan(first, std::min(kBlockRows, inputs.rows() - first)), run));
    block = ((block.rowwise() - center_) * scale_).cwiseMin(1e100).cwiseMax(-1e100);
    for (auto row : block.rowwise()) row /= std::max(1.0, row.norm() / farthest);
    inputs.middleRows(first, block.rows()) = block.cast<float>();
  }
  return inputs;
}

absl::StatusOr<Eigen::VectorXd> InputMap::SquaredErrors(const Points& points, std::span<const RowIndex> rows,
                                                        const FloatMatrix& outputs, Run& run) const {
  ASSIGN_OR_RETURN(const Matrix coordinates, Coordinates(points, rows, run));
  Eigen::VectorXd errors =
      ((coordinates.rowwise() - center_) - (outputs.cast<double>() / scale_)).rowwise().squaredNorm();
  if (pca_) errors += (SquaredOffsets(points, rows, pca_->mean) - coordinates.rowwise().squaredNorm()).cwiseMax(0);
  return errors;
}

}  // namespace akin
