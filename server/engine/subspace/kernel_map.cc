#include "server/engine/subspace/kernel_map.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/linear_algebra.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"

namespace akin {
namespace {

FloatMatrix Gaussian(const FloatMatrix& squared_distances, double width) {
  // The floor keeps subnormal numbers, which are slow, out of the products.
  return (squared_distances.array() * static_cast<float>(-1 / width)).max(-40.0F).exp();
}

FloatMatrix KernelAxes(const FloatMatrix& squared_distances, double width, int components) {
  Matrix kernel = Gaussian(squared_distances, width).cast<double>();
  kernel.rowwise() -= kernel.colwise().mean().eval();
  kernel.colwise() -= kernel.rowwise().mean().eval();
  const Eigenpairs pairs = SymmetricEigenpairs(kernel);
  const double noise = 1e-6 * static_cast<double>(kernel.rows());
  const auto kept = std::clamp<Eigen::Index>((pairs.values.array() > noise).count(), 1, components);
  const Eigen::VectorXd scales = pairs.values.head(kept).array().max(noise).rsqrt();
  return (pairs.vectors.leftCols(kept) * scales.asDiagonal()).cast<float>();
}

}  // namespace

absl::StatusOr<KernelMap> KernelMap::Fit(const FloatMatrix& rows, FloatMatrix landmarks, std::span<const double> widths,
                                         int components, Run& run) {
  KernelMap map{.landmarks = std::move(landmarks), .widths = Eigen::RowVectorXd::Map(widths.data(), widths.size())};
  const FloatMatrix distances = SquaredDistances(map.landmarks, map.landmarks);
  Eigen::Index columns = 0;
  for (const double width : widths) {
    RETURN_IF_ERROR(run.Checkpoint("Approximating kernels", map.coefficients.size(), widths.size()));
    map.coefficients.push_back(width > 0 ? KernelAxes(distances, width, components)
                                         : FloatMatrix::Identity(rows.cols(), rows.cols()));
    columns += map.coefficients.back().cols();
  }
  map.offset.setZero(columns);
  ASSIGN_OR_RETURN(const FloatMatrix raw, map.Apply(rows, run));
  Eigen::Index first = 0;
  for (FloatMatrix& coefficients : map.coefficients) {
    const Matrix values = raw.middleCols(first, coefficients.cols()).cast<double>();
    const Eigen::RowVectorXd mean = values.colwise().mean();
    const double variance = (values.rowwise() - mean).squaredNorm() / static_cast<double>(rows.rows());
    const double scale = variance > 0 ? 1 / std::sqrt(variance) : 1;
    coefficients *= static_cast<float>(scale);
    map.offset.segment(first, mean.size()) = (mean * scale).cast<float>();
    first += mean.size();
  }
  return map;
}

absl::StatusOr<FloatMatrix> KernelMap::Apply(const FloatMatrix& rows, const Run& run) const {
  FloatMatrix mapped(rows.rows(), basis.size() > 0 ? basis.cols() : offset.size());
  ForEachBlock(rows.rows(), [&](RowRange block) {
    if (run.stopped()) return;
    const FloatMatrix part = rows.middleRows(block.first, block.count);
    const FloatMatrix distances = SquaredDistances(part, landmarks);
    FloatMatrix values(block.count, offset.size());
    Eigen::Index first = 0;
    for (Eigen::Index kernel = 0; kernel < widths.size(); ++kernel) {
      values.middleCols(first, coefficients[kernel].cols()) =
          Product(widths[kernel] > 0 ? Gaussian(distances, widths[kernel]) : part, coefficients[kernel]);
      first += coefficients[kernel].cols();
    }
    values.rowwise() -= offset;
    mapped.middleRows(block.first, block.count) = basis.size() > 0 ? Product(values, basis) : values;
  });
  RETURN_IF_ERROR(run.Check());
  return mapped;
}

Parameters KernelMap::Save() const {
  Parameters saved{.kind = "kernel_map",
                   .matrices = {{"landmarks", landmarks.cast<double>()},
                                {"widths", widths},
                                {"offset", offset.cast<double>()},
                                {"basis", basis.cast<double>()}}};
  for (const FloatMatrix& one : coefficients) saved.parts.push_back({.matrices = {{"values", one.cast<double>()}}});
  return saved;
}

KernelMap KernelMap::Load(const Parameters& saved) {
  KernelMap map{.landmarks = saved.matrices.at("landmarks").cast<float>(),
                .widths = saved.matrices.at("widths"),
                .offset = saved.matrices.at("offset").cast<float>(),
                .basis = saved.matrices.at("basis").cast<float>()};
  for (const Parameters& part : saved.parts) map.coefficients.emplace_back(part.matrices.at("values").cast<float>());
  return map;
}

}  // namespace akin
