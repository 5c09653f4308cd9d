#pragma once

#include "server/engine/core/buffer.h"
#include "server/engine/core/matrix.h"

namespace akin {

// The vector kernels read rows in tiles: kTileRows rows stored column by column, so that each lane holds one row.
inline constexpr int kTileRows = 32;

inline RowIndex PaddedToTiles(RowIndex rows) { return (rows + kTileRows - 1) / kTileRows * kTileRows; }

// Borrowed tiles. The last is filled up with zeros.
template <typename Scalar>
struct TileView {
  const Scalar* values = nullptr;
  RowIndex rows = 0;
  int columns = 0;

  // `range` starts at a multiple of kTileRows.
  TileView Slice(RowRange range) const { return {values + (range.first * columns), range.count, columns}; }

  auto Row(RowIndex row) const {
    using Strided = Eigen::Map<const Eigen::RowVectorX<Scalar>, Eigen::Unaligned, Eigen::InnerStride<kTileRows>>;
    return Strided(values + ((row - (row % kTileRows)) * columns) + (row % kTileRows), columns);
  }
};

template <typename Scalar>
class Tiles {
 public:
  Tiles() = default;
  // Room for rows that Fill will bring.
  Tiles(RowIndex rows, int columns) : values_(PaddedToTiles(rows) * columns), rows_(rows), columns_(columns) {}
  explicit Tiles(const ConstRef<Scalar>& rows) : Tiles(rows.rows(), static_cast<int>(rows.cols())) { Fill(0, rows); }

  // Sets the rows from `first`, a multiple of kTileRows, on. Threads may fill different tiles at once.
  void Fill(RowIndex first, const ConstRef<Scalar>& rows);

  TileView<Scalar> view() const { return {values_.data(), rows_, columns_}; }

 private:
  Buffer<Scalar> values_;
  RowIndex rows_ = 0;
  int columns_ = 0;
};

extern template class Tiles<float>;
extern template class Tiles<double>;
extern template class Tiles<std::int32_t>;

}  // namespace akin
