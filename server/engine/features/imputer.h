#pragma once

#include <absl/status/statusor.h>

#include "server/engine/core/parameters.h"
#include "server/engine/core/run.h"

namespace akin {

// Fills gaps by the factor model (x - mean) / deviation = loadings * f + noise, with f standard normal: each gets its
// expected value given the rest of its row. With no factors, that is the column's mean.
class Imputer {
 public:
  explicit Imputer(const Eigen::RowVectorXd& means);

  // Fits by expectation-maximization, with one factor for each eigenvalue of the correlation matrix above 1
  // (Kaiser's rule). NaN marks a gap. `means` stand in where the sample has no value.
  static absl::StatusOr<Imputer> ByFactorAnalysis(Matrix sample, const Eigen::RowVectorXd& means, Run& run);

  int factors() const { return static_cast<int>(loadings_.cols()); }
  void Fill(Eigen::Ref<Matrix> rows) const;

  Parameters Save() const;
  static Imputer Load(const Parameters& saved);

 private:
  struct Posterior;

  void SetFactors(Matrix loadings, Eigen::RowVectorXd noise);
  void Infer(const Eigen::Ref<const Eigen::RowVectorXd>& row, Posterior& posterior) const;
  void Improve(const Matrix& sample);

  Eigen::RowVectorXd means_;
  Eigen::RowVectorXd deviations_;
  Eigen::RowVectorXd lowest_;  // With highest_, the range in which a value is taken as evidence.
  Eigen::RowVectorXd highest_;
  Matrix loadings_;           // Columns x factors.
  Eigen::RowVectorXd noise_;  // Its variance in each column.
  Matrix weighted_;           // The loadings over the noise.
  Matrix precision_;          // Of f, given a row without gaps.
};

}  // namespace akin
