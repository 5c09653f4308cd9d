#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <span>

#include "server/engine/features/pca.h"

namespace akin {

// Turns points into a network's inputs: perhaps a PCA, then one shift and one scale that give a typical row a mean
// square of 1. A row that lies far out is drawn in, so that it cannot overflow or rule a batch.
class InputMap {
 public:
  // Fits on these rows. There is no PCA if `components` is 0, or the points are no wider.
  static absl::StatusOr<InputMap> Fit(const Points& points, std::span<const RowIndex> rows, int components,
                                      std::uint64_t seed, Run& run);
  static InputMap Load(const Parameters& saved);
  Parameters Save() const;

  int point_columns() const { return pca_ ? static_cast<int>(pca_->axes.rows()) : input_columns(); }
  int input_columns() const { return static_cast<int>(center_.size()); }

  absl::StatusOr<FloatMatrix> Apply(const Points& points, std::span<const RowIndex> rows, Run& run) const;

  // The squared distance, in the points' own units, from each of these rows to the point that its row of `outputs`
  // stands for. What the PCA leaves out is part of it.
  absl::StatusOr<Eigen::VectorXd> SquaredErrors(const Points& points, std::span<const RowIndex> rows,
                                                const FloatMatrix& outputs, Run& run) const;

 private:
  absl::StatusOr<Matrix> Coordinates(const Points& points, std::span<const RowIndex> rows, Run& run) const;

  std::optional<Pca> pca_;
  Eigen::RowVectorXd center_;
  double scale_ = 1;
};

}  // namespace akin
