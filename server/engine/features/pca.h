#pragma once

#include <absl/status/statusor.h>

#include <cstdint>

#include "server/engine/core/parameters.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"

namespace akin {

enum class PcaSolver : std::uint8_t { kAuto, kExact, kRandomized };

struct PcaOptions {
  // There are fewer if the data has fewer directions that vary, but always one.
  int components = 50;
  // Without centering this is the truncated SVD. Sparse points stay sparse either way.
  bool center = true;
  PcaSolver solver = PcaSolver::kAuto;
  // The randomized solver's passes after the first.
  int power_iterations = 4;
  // Longer data is fitted on a random sample of this many rows; 0 fits on all. The randomized solver copies
  // dense rows, and so never takes more than fill 128 MB, or 10,000 if that is more.
  RowIndex sample_rows = 0;
  std::uint64_t seed = 0;
};

struct Pca {
  Eigen::RowVectorXd mean;    // Zero without centering.
  FloatMatrix axes;           // Columns of the points x components, orthonormal.
  Eigen::VectorXd variances;  // Along each axis, descending.
  double total_variance = 0;
  Eigen::RowVectorXf offset;  // mean * axes.

  int components() const { return static_cast<int>(axes.cols()); }

  Parameters Save() const;
  static Pca Load(const Parameters& saved);
};

absl::StatusOr<Pca> FitPca(const Points& points, const PcaOptions& options, Run& run);

// The coordinates of every point along the axes.
absl::StatusOr<FloatMatrix> Project(const Points& points, const Pca& pca, Run& run);

}  // namespace akin
