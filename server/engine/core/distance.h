#pragma once

#include <cstdint>

#include "server/engine/core/matrix.h"
#include "server/engine/core/tiles.h"

// The one distance kernel. It sums squared differences, so a distance is never negative, is 0 between equal rows,
// is symmetric to the bit, and keeps its relative precision far from the origin.
namespace akin {

// The squared distance of each of `rows` (down) to each of `others` (across), on the enclosing threads.
FloatMatrix SquaredDistances(const ConstRef<float>& rows, const ConstRef<float>& others);
Matrix SquaredDistances(const ConstRef<double>& rows, const ConstRef<double>& others);

// The same on the calling thread, for `others` that are tiled once and used often. `out` is rows x others.
void SquaredDistances(const ConstRef<float>& rows, TileView<float> others, MutableRef<float> out);
void SquaredDistances(const ConstRef<double>& rows, TileView<double> others, MutableRef<double> out);

// Where FindNearest writes: arrays with room for PaddedToTiles(rows) values.
template <typename Scalar>
struct NearestOutput {
  std::int32_t* center = nullptr;  // The first of equally near ones.
  Scalar* distance = nullptr;      // Squared.
  Scalar* second = nullptr;        // The squared distance to the next nearest center; infinite if there is none.
};

// Each row's nearest center, on the calling thread, without storing the other distances.
void FindNearest(TileView<float> rows, const ConstRef<float>& centers, NearestOutput<float> out);
void FindNearest(TileView<double> rows, const ConstRef<double>& centers, NearestOutput<double> out);

// The same two for the sum of |difference|^order, or with an infinite order the largest |difference|.
void MinkowskiCosts(const ConstRef<double>& rows, TileView<double> others, double order, MutableRef<double> out);
void FindMinkowskiNearest(TileView<double> rows, const ConstRef<double>& centers, double order,
                          NearestOutput<double> out);

}  // namespace akin
