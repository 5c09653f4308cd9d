#include "server/engine/core/tiles.h"

#include <algorithm>

namespace akin {

template <typename Scalar>
void Tiles<Scalar>::Fill(RowIndex first, const ConstRef<Scalar>& rows) {
  for (RowIndex done = 0; done < rows.rows(); done += kTileRows) {
    const RowIndex count = std::min<RowIndex>(kTileRows, rows.rows() - done);
    Scalar* tile = values_.data() + ((first + done) * columns_);
    if (count < kTileRows) std::fill_n(tile, kTileRows * columns_, Scalar{0});
    const RowIndex stride = rows.outerStride();
    const Scalar* source = rows.data() + (done * stride);
    for (int column = 0; column < columns_; ++column, tile += kTileRows) {
#pragma GCC unroll 8
      for (RowIndex row = 0; row < count; ++row) tile[row] = source[(row * stride) + column];
    }
  }
}

template class Tiles<float>;
template class Tiles<double>;
template class Tiles<std::int32_t>;

}  // namespace akin
