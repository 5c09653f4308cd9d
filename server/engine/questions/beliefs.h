#pragma once

#include <span>
#include <vector>

#include "server/engine/questions/evidence.h"
#include "server/engine/questions/geometry.h"

namespace akin {

// The default model: which neighborhood each row is likely to be in. It regresses the neighborhoods of the asked
// rows by a Gaussian process on each kernel, and averages them by how well each predicts rows that it leaves out.
// It is a function of its arguments alone, so nothing has to be unlearned when an answer is withdrawn.
//
// Rows are named by index: first those of the knowledge, then the unasked ones that were given.
class Beliefs {
 public:
  Beliefs(const Geometry& geometry, const Knowledge& known, std::span<const RowIndex> unasked);

  const std::vector<RowIndex>& rows() const { return rows_; }
  // Rows x neighborhoods; each row sums to 1. An asked row's chances leave out the answers about it.
  const Eigen::ArrayXXf& chances() const { return chances_; }

  struct Covariance {
    FloatMatrix values;         // The first `leading` rows (down) with all (across).
    Eigen::VectorXf variances;  // Of all.
  };
  // How the errors of the predictions for these rows go together, given the asked rows.
  Covariance PosteriorCovariance(std::span<const int> indexes, RowIndex leading) const;

 private:
  struct Expert;

  std::vector<Expert> Train(const Knowledge& known, std::span<const int> training, std::span<const int> kernels,
                            FloatMatrix& left_out);
  Eigen::ArrayXXf Predict(std::span<const Expert> experts) const;
  FloatMatrix MixedSimilarities(std::span<const int> down, std::span<const int> across) const;

  const Geometry& geometry_;
  std::vector<RowIndex> rows_;
  LocatedRows located_;
  std::vector<int> training_;
  // Starting clusters x neighborhoods: where each one's typical row is now.
  FloatMatrix start_targets_;
  Eigen::VectorXf kernel_weights_;
  Eigen::ArrayXXf chances_;
};

// The log of how much likelier an answer is if true than if false; large but finite when nobody errs.
float AnswerStrength(double error_rate);

// exp of each, scaled to sum to 1.
Eigen::ArrayXf Softmax(const Eigen::ArrayXf& logs);

// For each group (down), the log of its chances of being each neighborhood, up to a constant: the model's for its
// rows, times the answers that tie it to the neighborhoods. `chances` has a row for each row of the knowledge.
Eigen::ArrayXXf GroupLogChances(const Knowledge& known, const Eigen::Ref<const Eigen::ArrayXXf>& chances);

}  // namespace akin
