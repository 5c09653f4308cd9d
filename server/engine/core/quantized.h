#pragma once

#include <cstdint>

#include "server/engine/core/buffer.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/matrix.h"
#include "server/engine/core/tiles.h"

// Distances between wide rows at twice the speed of floats. Products of 16-bit integers screen the centers, and
// whatever their error bound leaves in doubt is measured again in float.
namespace akin {

// How the integers stand for a row: row - origin = step * integers, to within a vector of length `error`.
struct Rounding {
  float step = 0;
  float length = 0;  // Of row - origin.
  float error = 0;
};

// Rows that are set against QuantizedRows.
struct QuantizedCenters {
  QuantizedCenters(FloatMatrix centers, const Eigen::RowVectorXf& origin);

  FloatMatrix values;
  RowMatrix<std::int32_t> pairs;  // Two integers in each.
  std::vector<Rounding> roundings;
};

class QuantizedRows {
 public:
  // Room for rows that Fill will bring. The nearer they lie to `origin`, the less is left in doubt.
  QuantizedRows(RowIndex rows, Eigen::RowVectorXf origin);

  // As Tiles::Fill.
  void Fill(RowIndex first, const ConstRef<float>& rows);

  const Eigen::RowVectorXf& origin() const { return origin_; }
  FloatMatrixView values() const { return {values_.data(), std::ssize(roundings_), origin_.size()}; }

  // As FindNearest, for a range that starts at a multiple of kTileRows. The distances are left out if `out` has no
  // room for them, which saves reading the floats.
  void Nearest(RowRange range, const QuantizedCenters& centers, NearestOutput<float> out) const;
  // Squared distances, centers x rows, each to within 1%, and exactly 0 between equal rows.
  void RoughDistances(RowRange range, const QuantizedCenters& centers, MutableRef<float> out) const;

 private:
  Eigen::RowVectorXf origin_;
  Buffer<float> values_;
  Tiles<std::int32_t> pairs_;
  std::vector<Rounding> roundings_;
};

}  // namespace akin
