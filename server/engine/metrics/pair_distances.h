#pragma once

#include <memory>
#include <span>

#include "server/engine/core/points.h"

namespace akin {

// The distances among chosen rows of some points, a rectangle at a time. Ranges are positions among those rows.
class PairDistances {
 public:
  // Copies the rows.
  static std::unique_ptr<PairDistances> Among(const Points& points, std::span<const RowIndex> rows);
  // About what one distance costs, in multiplications.
  static double CostOfOne(const Points& points);

  virtual ~PairDistances() = default;

  // Chooses the rows that go across the rectangles.
  virtual void SetAcross(RowRange across) = 0;
  // Squared distances, in multiples of unit(). Safe to call from many threads.
  virtual void Measure(RowRange down, FloatMatrix& squares) const = 0;
  virtual double unit() const = 0;
};

}  // namespace akin
