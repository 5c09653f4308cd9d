#pragma once

#include <cstdint>
#include <vector>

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

// Bounds on a row's squared distances to a set of centers.
struct Bracket {
  double low;   // To the nearest, at least.
  double high;  // To the nearest, at most.
  double rest;  // To every other, at least.
};

// Rows that are set against QuantizedRows.
struct QuantizedCenters {
  QuantizedCenters(FloatMatrix centers, const Eigen::RowVectorXf& origin);

  FloatMatrix values;
  RowMatrix<std::int32_t> pairs;  // Two integers in each.
  std::vector<float> steps;
  std::vector<float> lengths;
  float longest = 0;
  float relative_error = 0;  // The largest, as a share of the length.
};

class QuantizedRows {
 public:
  // Room for rows that Fill will bring. The nearer they lie to `origin`, the less is left in doubt.
  QuantizedRows(RowIndex rows, Eigen::RowVectorXf origin);

  // As Tiles::Fill. Rows that outlive this are `lasting`, and are not copied.
  void Fill(RowIndex first, FloatMatrixView rows, bool lasting);

  const Eigen::RowVectorXf& origin() const { return origin_; }
  int columns() const { return static_cast<int>(origin_.size()); }
  const float* Row(RowIndex row) const { return tile_rows_[row / kTileRows] + ((row % kTileRows) * columns()); }
  TileView<std::int32_t> pairs() const { return pairs_.view(); }
  const Rounding& rounding(RowIndex row) const { return roundings_[row]; }

  // Each range starts at a multiple of kTileRows, and each output has room for whole tiles.
  // As FindNearest.
  void Nearest(RowRange range, const QuantizedCenters& centers, NearestOutput<float> out) const;
  // Nearest without the distances, which saves reading most of the floats. `brackets` may be null.
  void Assign(RowRange range, const QuantizedCenters& centers, std::int32_t* labels, Bracket* brackets) const;
  // Squared distances, centers x rows, each to within 1%, and exactly 0 between equal rows.
  void RoughDistances(RowRange range, const QuantizedCenters& centers, MutableRef<float> out) const;

 private:
  Eigen::RowVectorXf origin_;
  Buffer<float> copies_;  // Costs no memory where it is not written.
  std::vector<const float*> tile_rows_;
  Tiles<std::int32_t> pairs_;
  std::vector<Rounding> roundings_;
};

}  // namespace akin
