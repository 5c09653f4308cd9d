#include "server/engine/features/pca.h"

#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "proto/status/macros.h"
#include "server/engine/core/linear_algebra.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"
#include "server/engine/core/random.h"
#include "server/engine/features/moments.h"
#include "server/engine/features/row_ranges.h"
#include "server/engine/features/sparse.h"

namespace akin {
namespace {

constexpr int kOversampling = 10;
constexpr int kWidestCheapCovariance = 160;
constexpr int kLargestExactRank = 4096;
constexpr RowIndex kMostCopiedValues = RowIndex{1} << 25;
constexpr RowIndex kRowsAlwaysCopied = 10000;

// How many of `variances`, up to `wanted`, stand above rounding noise.
int VaryingComponents(const Eigen::VectorXd& variances, int wanted, double noise) {
  const auto varying = static_cast<int>((variances.array() > noise * variances[0]).count());
  return std::clamp(varying, 1, wanted);
}

void SolveExactly(const Points& points, int components, const Run& run, Pca& pca) {
  const Matrix scatter = SumBlocks(points.rows(), [&](RowRange range) -> Matrix {
    if (run.stopped()) return Matrix::Zero(points.columns(), points.columns());
    Matrix centered;
    centered = points.Read(range, centered).rowwise() - pca.mean;
    return Product(centered, centered, Transposed::kLeft);
  });
  const Eigenpairs pairs = SymmetricEigenpairs(scatter / static_cast<double>(points.rows()));
  const int kept = VaryingComponents(pairs.values, components, 1e-14);
  pca.axes = pairs.vectors.leftCols(kept).cast<float>();
  pca.variances = pairs.values.head(kept).cwiseMax(0);
}

// The centered rows X, divided by `unit` to keep products within the range of a float.
class CenteredRows {
 public:
  CenteredRows(const Points& points, std::span<const RowIndex> rows, const Eigen::RowVectorXd& mean, double unit)
      : sparse_(points.sparse()) {
    if (sparse_) {
      entries_ = GatherSparseRows(points, rows);
      for (float& value : entries_.values) value = static_cast<float>(value / unit);
      transposed_ = Transpose(SparseView::Of(entries_), points.columns());
      if (!mean.isZero(0)) mean_ = (mean / unit).cast<float>();
      return;
    }
    dense_.resize(std::ssize(rows), points.columns());
    ForEachStripAtOnce(dense_.rows(), points.columns(), [&](RowRange block) {
      Matrix scratch;
      ForEachRun(rows.subspan(block.first, block.count), [&](RowRange run, RowIndex position) {
        dense_.middleRows(block.first + position, run.count) =
            ((points.Read(run, scratch).rowwise() - mean) * (1 / unit)).cast<float>();
      });
    });
  }

  FloatMatrix Times(const FloatMatrix& right) const {
    if (!sparse_) return Product(dense_, right);
    FloatMatrix product = SparseProduct(SparseView::Of(entries_), right);
    if (mean_.size() > 0) product.rowwise() -= (mean_ * right).eval();
    return product;
  }

  FloatMatrix TransposedTimes(const FloatMatrix& right) const {
    if (!sparse_) return Product(dense_, right, Transposed::kLeft);
    FloatMatrix product = SparseProduct(SparseView::Of(transposed_), right);
    if (mean_.size() > 0) product.noalias() -= mean_.transpose() * right.colwise().sum().eval();
    return product;
  }

 private:
  bool sparse_;
  FloatMatrix dense_;
  SparseRows entries_;
  SparseRows transposed_;
  Eigen::RowVectorXf mean_;  // What sparse rows have yet to lose, if anything.
};

// Cholesky QR: two large products, where Householder's would take ten times as long. It leaves the columns nearly
// orthonormal, and a second call finishes the job. The ridge carries it through columns that depend on others.
absl::Status Decorrelate(FloatMatrix& columns, double ridge) {
  Matrix gram = Product(columns, columns, Transposed::kLeft).cast<double>();
  const Eigen::VectorXd scales = gram.diagonal().unaryExpr([](double x) { return x > 1e-30 ? 1 / std::sqrt(x) : 0; });
  gram = scales.asDiagonal() * gram * scales.asDiagonal();
  absl::StatusOr<Matrix> factor;
  for (; !factor.ok() && ridge < 1; ridge *= 10) {
    gram.diagonal().setConstant(1 + ridge);
    factor = CholeskyFactor(gram);
  }
  RETURN_IF_ERROR(factor.status());
  Matrix inverse = scales.asDiagonal();
  factor->triangularView<Eigen::Lower>().solveInPlace(inverse);
  columns = Product(columns, FloatMatrix(inverse.cast<float>()), Transposed::kRight);
  return absl::OkStatus();
}

// Subspace iteration on `width` random directions (Halko, Martinsson and Tropp, 2011).
absl::Status SolveByIteration(const Points& points, std::span<const RowIndex> rows, int width,
                              const PcaOptions& options, Run& run, Pca& pca) {
  const auto count = static_cast<double>(rows.size());
  const double unit = std::sqrt(pca.total_variance * count);
  const CenteredRows centered(points, rows, pca.mean, unit);
  Random random(options.seed);
  FloatMatrix right(points.columns(), width);
  for (float& value : right.reshaped<Eigen::RowMajor>()) value = static_cast<float>(random.Uniform() - 0.5);

  const bool wide = points.columns() > std::ssize(rows);  // Only the shorter side is kept orthonormal.
  FloatMatrix left = centered.Times(right);
  for (int pass = 0; pass < options.power_iterations; ++pass) {
    RETURN_IF_ERROR(run.Checkpoint("Reducing dimensions", pass, options.power_iterations));
    if (wide) RETURN_IF_ERROR(Decorrelate(left, 1e-6));
    right = centered.TransposedTimes(left);
    if (!wide) RETURN_IF_ERROR(Decorrelate(right, 1e-6));
    left = centered.Times(right);
  }
  RETURN_IF_ERROR(Decorrelate(left, 1e-6));
  RETURN_IF_ERROR(Decorrelate(left, 1e-7));
  right = centered.TransposedTimes(left);

  const Eigenpairs pairs = SymmetricEigenpairs(Product(right, right, Transposed::kLeft).cast<double>());
  const int kept = VaryingComponents(pairs.values, options.components, 1e-10);
  const Eigen::VectorXd squares = pairs.values.head(kept).cwiseMax(1e-30);
  const Matrix rotation = pairs.vectors.leftCols(kept) * squares.cwiseSqrt().cwiseInverse().asDiagonal();
  pca.axes = Product(right, FloatMatrix(rotation.cast<float>()));
  pca.variances = squares * pca.total_variance;
  return absl::OkStatus();
}

std::unique_ptr<const Points> CopyRows(const Points& points, std::span<const RowIndex> rows) {
  if (points.sparse()) return std::make_unique<SparsePoints>(GatherSparseRows(points, rows), points.columns());
  return std::make_unique<DensePoints<double>>(GatherRows(points, rows));
}

}  // namespace

absl::StatusOr<Pca> FitPca(const Points& points, const PcaOptions& options, Run& run) {
  if (options.components < 1 || points.rows() < 1) {
    return absl::InvalidArgumentError("PCA needs at least one row and one component.");
  }
  if (options.sample_rows > 0 && options.sample_rows < points.rows()) {
    return FitPca(*CopyRows(points, Random(options.seed).Sample(points.rows(), options.sample_rows)), options, run);
  }
  const int columns = points.columns();
  const auto rank = static_cast<int>(std::min<RowIndex>(points.rows(), columns));
  if (options.solver == PcaSolver::kExact && rank > kLargestExactRank) {
    return absl::InvalidArgumentError(
        fmt::format("Exact PCA takes at most {} rows or columns. Use the randomized solver.", kLargestExactRank));
  }

  const ColumnMoments moments = MeasureColumns(points);
  Pca pca{.mean = moments.Means(), .total_variance = moments.Deviations().squaredNorm()};
  if (!options.center) {
    pca.total_variance += pca.mean.squaredNorm();
    pca.mean.setZero();
  }
  if (!(pca.total_variance < 1e70)) {
    return absl::InvalidArgumentError("The values are too large for PCA. Scale them first.");
  }

  const int width =
      options.solver == PcaSolver::kExact ? rank : std::min(rank, std::min(rank, options.components) + kOversampling);
  const bool by_covariance =
      options.solver == PcaSolver::kExact
          ? columns == rank || columns <= kWidestCheapCovariance
          : options.solver == PcaSolver::kAuto && columns <= std::max(kWidestCheapCovariance, width);
  if (pca.total_variance == 0) {
    pca.axes = FloatMatrix::Identity(columns, 1);
    pca.variances.setZero(1);
  } else if (by_covariance) {
    SolveExactly(points, options.components, run, pca);
  } else {
    const RowIndex most = points.sparse() ? points.rows() : std::max(kRowsAlwaysCopied, kMostCopiedValues / columns);
    RETURN_IF_ERROR(
        SolveByIteration(points, Random(options.seed).Sample(points.rows(), most), width, options, run, pca));
  }
  RETURN_IF_ERROR(run.Check());
  pca.offset = pca.mean.cast<float>() * pca.axes;
  return pca;
}

absl::StatusOr<FloatMatrix> Project(const Points& points, const Pca& pca, Run& run) {
  FloatMatrix projected(points.rows(), pca.components());
  ForEachBlock(points.rows(), [&](RowRange range) {
    if (run.stopped()) return;
    SparseRows sparse;
    FloatMatrix dense;
    const FloatMatrix product = points.sparse() ? SparseProduct(points.ReadSparse(range, sparse), pca.axes)
                                                : Product(points.ReadFloats(range, dense), pca.axes);
    projected.middleRows(range.first, range.count) = product.rowwise() - pca.offset;
  });
  RETURN_IF_ERROR(run.Check());
  if (!std::isfinite(projected.cast<double>().sum())) {
    return absl::InvalidArgumentError("A value is too large to be projected on the principal components.");
  }
  return projected;
}

Parameters Pca::Save() const {
  return {.kind = "pca",
          .scalars = {{"total_variance", total_variance}},
          .matrices = {{"mean", mean},
                       {"axes", axes.cast<double>()},
                       {"variances", variances.transpose()},
                       {"offset", offset.cast<double>()}}};
}

Pca Pca::Load(const Parameters& saved) {
  return {.mean = saved.matrices.at("mean"),
          .axes = saved.matrices.at("axes").cast<float>(),
          .variances = saved.matrices.at("variances").transpose(),
          .total_variance = saved.scalars.at("total_variance"),
          .offset = saved.matrices.at("offset").cast<float>()};
}

}  // namespace akin
