#pragma once

#include <absl/status/statusor.h>

#include "server/engine/core/matrix.h"
#include "server/engine/core/random.h"
#include "server/engine/core/run.h"
#include "server/engine/kmeans/packed_rows.h"

namespace akin {

// The objective as a function of one new center y, while the others stay: the sum of w min(r, |y - x|^2), where r is
// a row's squared distance to its present center.
class Auxiliary {
 public:
  Auxiliary(const PackedRows& rows, const Matrix& centers);

  const PackedRows& rows() const { return rows_; }
  // Each row's r.
  const Eigen::ArrayXd& ceilings() const { return ceilings_; }

  // The value at each row of `candidates`.
  Eigen::VectorXd Values(const Matrix& candidates) const;

  // Rows, drawn by w r.
  Matrix DrawRows(RowIndex count, Random& random) const;
  // Up to `count` rows of low value, lowest first. A row that a better one would attract comes after all the others.
  absl::StatusOr<Matrix> BestRows(RowIndex count, Random& random, const Run& run) const;

  // Moves `center` to the mean of the rows that it attracts, until those stay the same.
  Eigen::RowVectorXd Descend(Eigen::RowVectorXd center) const;

 private:
  std::vector<RowIndex> CandidateRows(RowIndex count, Random& random) const;
  std::vector<RowIndex> AttractedRows(const Eigen::RowVectorXd& center) const;

  const PackedRows& rows_;
  Eigen::ArrayXd ceilings_;
  Eigen::ArrayXd weights_;
  Eigen::ArrayXd costs_;  // w r.
};

}  // namespace akin
