// The register-blocked loop under every distance and product. Highway includes it once for each instruction set.
#if defined(AKIN_TILE_KERNEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AKIN_TILE_KERNEL_INL_H
#undef AKIN_TILE_KERNEL_INL_H
#else
#define AKIN_TILE_KERNEL_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <limits>

#include "server/engine/core/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace akin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;
template <typename T>
using Vector = hn::Vec<Tag<T>>;

// A strip is the part of a tile that the kernel works on at once: as many rows as two vectors hold.
template <typename T>
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag<T>()));
template <typename T>
inline constexpr int kStripRows = 2 * kLanes<T>;

template <typename T>
HWY_INLINE const T* StripAt(TileView<T> tiles, RowIndex row) {
  return tiles.values + ((row - (row % kTileRows)) * tiles.columns) + (row % kTileRows);
}

// The rows that a strip is set against, a value at a time.
template <typename T>
struct Others {
  const T* values;
  RowIndex count;
  RowIndex row_stride;
  RowIndex column_stride = 1;
};

template <typename T>
Others<T> OthersOf(const ConstRef<T>& rows) {
  return {rows.data(), rows.rows(), rows.outerStride()};
}

struct AddSquaredDifference {
  template <typename V>
  HWY_INLINE V operator()(V left, V right, V sum) const {
    const V difference = hn::Sub(left, right);
    return hn::MulAdd(difference, difference, sum);
  }
};

template <int kGroup, typename T, typename Step, typename Emit>
HWY_INLINE void SweepGroups(const T* strip, int columns, const Others<T>& others, RowIndex first, Step step,
                            Emit& emit) {
  const Tag<T> tag;
  for (; first + kGroup <= others.count; first += kGroup) {
    Vector<T> low[kGroup];
    Vector<T> high[kGroup];
    HWY_UNROLL(8)
    for (int i = 0; i < kGroup; ++i) low[i] = high[i] = hn::Zero(tag);
    const T* values = others.values + (first * others.row_stride);
    const T* const end = strip + (RowIndex{columns} * kTileRows);
    for (const T* lanes = strip; lanes != end; lanes += kTileRows, values += others.column_stride) {
      const Vector<T> low_rows = hn::Load(tag, lanes);
      const Vector<T> high_rows = hn::Load(tag, lanes + kLanes<T>);
      HWY_UNROLL(8)
      for (int i = 0; i < kGroup; ++i) {
        const Vector<T> other = hn::Set(tag, values[i * others.row_stride]);
        low[i] = step(low_rows, other, low[i]);
        high[i] = step(high_rows, other, high[i]);
      }
    }
    HWY_UNROLL(8)
    for (int i = 0; i < kGroup; ++i) emit(first + i, low[i], high[i]);
  }
  if constexpr (kGroup > 1) SweepGroups<kGroup / 2>(strip, columns, others, first, step, emit);
}

// Folds `step` over the columns of a strip and each of `others`, in order, and calls emit(other, low, high) with
// the strip's two vectors of results.
template <typename T, typename Step, typename Emit>
HWY_INLINE void Sweep(const T* strip, int columns, const Others<T>& others, Step step, Emit&& emit) {
  constexpr int kGroup = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 8 : 4;  // What the registers hold.
  SweepGroups<kGroup>(strip, columns, others, 0, step, emit);
}

// The two lowest values that each lane has been offered, and where the lowest came from.
template <typename T>
struct LowestTwo {
  using IndexTag = hn::RebindToSigned<Tag<T>>;

  HWY_INLINE LowestTwo()
      : lowest(hn::Set(Tag<T>(), std::numeric_limits<T>::infinity())), second(lowest), index(hn::Zero(IndexTag())) {}

  HWY_INLINE void Offer(RowIndex from, Vector<T> value) {
    index = hn::IfThenElse(hn::RebindMask(IndexTag(), hn::Lt(value, lowest)), hn::Set(IndexTag(), from), index);
    second = hn::Min(second, hn::Max(value, lowest));
    lowest = hn::Min(value, lowest);
  }

  HWY_INLINE void StoreIndexes(std::int32_t* out) const {
    HWY_ALIGN hn::TFromD<IndexTag> indexes[kLanes<T>];
    hn::Store(index, IndexTag(), indexes);
    HWY_UNROLL(16)
    for (int lane = 0; lane < kLanes<T>; ++lane) out[lane] = static_cast<std::int32_t>(indexes[lane]);
  }

  Vector<T> lowest;
  Vector<T> second;
  hn::Vec<IndexTag> index;
};

// The squared distance of two rows, with their columns across the lanes.
template <typename T>
HWY_INLINE T PairDistance(const T* left, const T* right, int columns) {
  const Tag<T> tag;
  const auto add = [&](int column, Vector<T> sum) HWY_ATTR {
    return AddSquaredDifference()(hn::LoadU(tag, left + column), hn::LoadU(tag, right + column), sum);
  };
  Vector<T> even = hn::Zero(tag);
  Vector<T> odd = even;
  int column = 0;
  for (; column + (2 * kLanes<T>) <= columns; column += 2 * kLanes<T>) {
    even = add(column, even);
    odd = add(column + kLanes<T>, odd);
  }
  if (column + kLanes<T> <= columns) {
    even = add(column, even);
    column += kLanes<T>;
  }
  T sum = column > 0 ? hn::GetLane(hn::SumOfLanes(tag, hn::Add(even, odd))) : 0;
  for (; column < columns; ++column) sum += (left[column] - right[column]) * (left[column] - right[column]);
  return sum;
}

}  // namespace akin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
