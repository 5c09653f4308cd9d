#pragma once

#include <memory>

#include "server/engine/core/points.h"
#include "server/engine/features/imputer.h"
#include "server/engine/features/selection.h"

namespace akin {

// The steps from a row of numbers to a point: fill its gaps, shift, scale, and perhaps bring it to unit length.
class Scaling {
 public:
  Scaling(Imputer imputer, Eigen::RowVectorXd shifts, Eigen::RowVectorXd scales, bool unit_length);

  int columns() const { return static_cast<int>(shifts_.size()); }
  bool unit_length() const { return unit_length_; }

  void Apply(Matrix& rows, bool complete) const;
  // The same steps in floats, for rows without gaps. Returns nothing where that would lose precision.
  std::optional<FloatMatrixView> Apply(FloatMatrixView rows, FloatMatrix& scratch) const;

  Parameters Save() const;
  static Scaling Load(const Parameters& saved);

 private:
  Imputer imputer_;
  Eigen::RowVectorXd shifts_;
  Eigen::RowVectorXd scales_;
  bool unit_length_;
  bool shifts_or_scales_;
  // The shifts and scales of several rows end to end, so that narrow rows fill vectors too. Empty if floats will not
  // do.
  Eigen::ArrayXf float_shifts_;
  Eigen::ArrayXf float_scales_;
};

// Whether `rows` has no NaN, by one vectorized pass. Values near the largest float may make it say no.
bool SurelyComplete(FloatMatrixView rows);

// Points that are computed from `cells` on each read, unless that is slow and they are few. `complete` says that no
// value is missing.
std::shared_ptr<const Points> ScaledPoints(const Selection& cells, std::shared_ptr<const Scaling> scaling,
                                           bool complete);

// Brings each row to unit length, in place. A row of zeros stays.
template <typename Scalar>
void NormalizeRows(RowMatrix<Scalar>& rows) {
  for (auto row : rows.rowwise()) {
    const Scalar squared = row.squaredNorm();
    if (std::isnormal(squared)) {
      row *= 1 / std::sqrt(squared);
    } else if (const Scalar largest = row.cwiseAbs().maxCoeff(); largest > 0) {
      row /= largest;
      row.normalize();
    }
  }
}

}  // namespace akin
