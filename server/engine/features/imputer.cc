#include "server/engine/features/imputer.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/features/moments.h"
#include "server/engine/features/pca.h"

namespace akin {
namespace {

constexpr int kMostFactors = 24;
constexpr int kRowsPerFactor = 4;
constexpr int kMostRounds = 30;
// Rounds end when no column's noise moves by more than this share of its variance.
constexpr double kSettledNoise = 1e-3;

// Turns wild values, which would drag the mean and every gap with it, into gaps.
void BlankOutliers(Matrix& sample) {
  constexpr double kWildSpreads = 1000;
  for (int column = 0; column < sample.cols(); ++column) {
    std::vector<double> values = PresentValues(sample, column);
    if (values.empty()) continue;
    const double median = LowerMedian(values);
    std::erase(values, median);
    if (values.empty()) continue;
    for (double& value : values) value = std::abs(value - median);
    const double farthest = kWildSpreads * LowerMedian(values);
    for (double& value : sample.col(column)) {
      if (std::abs(value - median) > farthest) value = std::numeric_limits<double>::quiet_NaN();
    }
  }
}

}  // namespace

// What one row says of f. It is reused from row to row, to spare allocations.
struct Imputer::Posterior {
  std::vector<int> gaps;
  Eigen::RowVectorXd standardized;  // 0 in the gaps.
  Matrix precision;
  Eigen::LLT<Matrix> cholesky;
  Eigen::VectorXd mean;
};

Imputer::Imputer(const Eigen::RowVectorXd& means)
    : means_(means), deviations_(Eigen::RowVectorXd::Ones(means.size())), lowest_(means), highest_(means) {
  SetFactors(Matrix(means.size(), 0), deviations_);
}

void Imputer::SetFactors(Matrix loadings, Eigen::RowVectorXd noise) {
  loadings_ = std::move(loadings);
  noise_ = std::move(noise);
  weighted_ = noise_.cwiseInverse().asDiagonal() * loadings_;
  precision_ = Matrix::Identity(factors(), factors()) + (weighted_.transpose() * loadings_);
}

void Imputer::Infer(const Eigen::Ref<const Eigen::RowVectorXd>& row, Posterior& posterior) const {
  posterior.gaps.clear();
  // A column that is nearly constant in the sample would let a value outside its range outvote all the others.
  posterior.standardized = (row.cwiseMax(lowest_).cwiseMin(highest_) - means_).cwiseQuotient(deviations_);
  posterior.precision = precision_;
  for (int column = 0; column < row.size(); ++column) {
    if (!std::isnan(row[column])) continue;
    posterior.gaps.push_back(column);
    posterior.standardized[column] = 0;
    posterior.precision.noalias() -= weighted_.row(column).transpose() * loadings_.row(column);
  }
  posterior.mean.noalias() = weighted_.transpose() * posterior.standardized.transpose();
  posterior.cholesky.compute(posterior.precision).solveInPlace(posterior.mean);
}

// One round. Each column is regressed on (f, 1) over the rows that have it, with one imagined row of pure noise, which
// keeps a column of few values from being explained perfectly.
void Imputer::Improve(const Matrix& sample) {
  const int size = factors() + 1;
  Matrix expected = Matrix::Ones(sample.rows(), size);
  Matrix standardized(sample.rows(), sample.cols());
  const Matrix identity = Matrix::Identity(factors(), factors());
  const Matrix complete_covariance = precision_.llt().solve(identity);
  // The moments of (f, 1), flattened: for each column over the rows that lack it, and last over all rows.
  const Matrix sums = SumBlocks(sample.rows(), [&](RowRange block) {
    Matrix sum = Matrix::Zero(sample.cols() + 1, size * size);
    Posterior posterior;
    Matrix moments(size, size);
    const Eigen::Map<const Eigen::RowVectorXd> flat(moments.data(), moments.size());
    for (RowIndex row = block.first; row < block.end(); ++row) {
      Infer(sample.row(row), posterior);
      standardized.row(row) = posterior.standardized;
      expected.row(row).head(factors()) = posterior.mean;
      moments.noalias() = expected.row(row).transpose() * expected.row(row);
      moments.topLeftCorner(factors(), factors()) +=
          posterior.gaps.empty() ? complete_covariance : Matrix(posterior.cholesky.solve(identity));
      sum.row(sample.cols()) += flat;
      for (const int column : posterior.gaps) sum.row(column) += flat;
    }
    return sum;
  });
  const auto moments_in = [&](RowIndex row) { return MatrixView(sums.row(row).data(), size, size); };

  const Matrix products = standardized.transpose() * expected;
  const Eigen::RowVectorXd squares = standardized.colwise().squaredNorm();
  Matrix loadings(sample.cols(), factors());
  Eigen::RowVectorXd noise(sample.cols());
  for (int column = 0; column < sample.cols(); ++column) {
    const Matrix moments = Matrix::Identity(size, size) + moments_in(sample.cols()) - moments_in(column);
    const Eigen::VectorXd slopes = moments.llt().solve(products.row(column).transpose());
    loadings.row(column) = slopes.head(factors());
    means_[column] += slopes[factors()] * deviations_[column];
    noise[column] = (1 + squares[column] - products.row(column).dot(slopes)) / moments(factors(), factors());
  }
  SetFactors(std::move(loadings), std::move(noise));
}

absl::StatusOr<Imputer> Imputer::ByFactorAnalysis(Matrix sample, const Eigen::RowVectorXd& means, Run& run) {
  Imputer imputer(means);
  BlankOutliers(sample);
  // Mean-filled columns, scaled to a variance of 1.
  const ColumnMoments moments = ColumnMoments::Of(sample);
  Matrix filled = Matrix::Zero(sample.rows(), sample.cols());
  for (int column = 0; column < sample.cols(); ++column) {
    const Moments& values = moments.columns[column];
    if (values.count() == 0) continue;
    imputer.means_[column] = values.mean();
    imputer.lowest_[column] = values.lowest() - values.deviation();
    imputer.highest_[column] = values.lowest() + values.range() + values.deviation();
    if (values.deviation() == 0) continue;
    imputer.deviations_[column] = values.deviation();
    const double scale = std::sqrt(static_cast<double>(sample.rows()) / values.count()) / values.deviation();
    const auto cells = sample.col(column).array();
    filled.col(column) = cells.isNaN().select(0, (cells - values.mean()) * scale);
  }
  const auto most =
      static_cast<int>(std::min<RowIndex>({kMostFactors, sample.rows() / kRowsPerFactor, sample.cols() - 1}));
  if (most < 1) return imputer;

  Run quiet = run.Quiet();
  ASSIGN_OR_RETURN(const Pca pca, FitPca(DensePoints<double>(std::move(filled)), {.components = most}, quiet));
  const auto factors = (pca.variances.array() > 1 + 1e-6).count();
  if (factors == 0) return imputer;

  Matrix loadings = pca.axes.leftCols(factors).cast<double>() * pca.variances.head(factors).cwiseSqrt().asDiagonal();
  Eigen::RowVectorXd noise = (1 - loadings.rowwise().squaredNorm().array()).max(0.1).transpose();
  imputer.SetFactors(std::move(loadings), std::move(noise));
  for (int round = 0; round < kMostRounds; ++round) {
    RETURN_IF_ERROR(run.Check());
    const Eigen::RowVectorXd before = imputer.noise_;
    imputer.Improve(sample);
    if ((imputer.noise_ - before).cwiseAbs().maxCoeff() < kSettledNoise) break;
  }
  return imputer;
}

void Imputer::Fill(Eigen::Ref<Matrix> rows) const {
  Posterior posterior;
  for (auto row : rows.rowwise()) {
    if (!std::isnan(row.sum())) continue;
    if (factors() > 0) {
      Infer(row, posterior);
      for (const int column : posterior.gaps) {
        row[column] = means_[column] + (deviations_[column] * loadings_.row(column).dot(posterior.mean));
      }
    }
    row = row.array().isFinite().select(row, means_);
  }
}

Parameters Imputer::Save() const {
  Parameters saved{.kind = "imputer", .matrices = {{"means", means_}}};
  if (factors() == 0) return saved;
  saved.matrices.insert({{"deviations", deviations_},
                         {"lowest", lowest_},
                         {"highest", highest_},
                         {"loadings", loadings_},
                         {"noise", noise_}});
  return saved;
}

Imputer Imputer::Load(const Parameters& saved) {
  Imputer imputer(saved.matrices.at("means"));
  if (saved.matrices.contains("loadings")) {
    imputer.deviations_ = saved.matrices.at("deviations");
    imputer.lowest_ = saved.matrices.at("lowest");
    imputer.highest_ = saved.matrices.at("highest");
    imputer.SetFactors(saved.matrices.at("loadings"), saved.matrices.at("noise"));
  }
  return imputer;
}

}  // namespace akin
