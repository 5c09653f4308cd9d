#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/parameters.h"
#include "server/engine/core/run.h"

namespace akin {

// Maps a row to a linear function of itself and of its Gaussian kernels with some landmark rows.
struct KernelMap {
  // The leading kernel principal components (by Nystrom's method) of each kernel exp(-distance^2 / width), side by
  // side: up to `components` for each. A width of 0 stands for the linear
  // kernel. Over `rows`, each kernel's columns are centered and have a total variance of 1.
  static absl::StatusOr<KernelMap> Fit(const FloatMatrix& rows, FloatMatrix landmarks, std::span<const double> widths,
                                       int components, Run& run);

  absl::StatusOr<FloatMatrix> Apply(const FloatMatrix& rows, const Run& run) const;

  Parameters Save() const;
  static KernelMap Load(const Parameters& saved);

  FloatMatrix landmarks;
  Eigen::RowVectorXd widths;
  // For each kernel, what its values are multiplied by. The products stand side by side.
  std::vector<FloatMatrix> coefficients;
  Eigen::RowVectorXf offset;  // Subtracted from them.
  FloatMatrix basis;          // If not empty, they are then multiplied by it.
};

}  // namespace akin
