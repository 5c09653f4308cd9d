#pragma once

#include <absl/status/statusor.h>

#include <cstdint>

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"

namespace akin {

struct SpectrumOptions {
  int count = 50;
  // The most that |Lv - value v| may be. The search also ends, with its best estimate, after 30 rounds.
  double tolerance = 1e-3;
  std::uint64_t seed = 0;
};

struct Spectrum {
  Eigen::VectorXf values;  // Ascending, from 0 up to at most 2.
  FloatMatrix vectors;     // Orthonormal columns.
};

// The lowest min(count, rows) eigenpairs of I - D^-1/2 W D^-1/2, the normalized Laplacian of a symmetric graph W.
// Uses Chebyshev-filtered subspace iteration, which unlike Lanczos finds every copy of a repeated eigenvalue, as a
// graph of several components has.
absl::StatusOr<Spectrum> LaplacianSpectrum(const SparseRows& graph, const SpectrumOptions& options, Run& run);

}  // namespace akin
