#include "server/engine/core/distance.h"

#include <algorithm>
#include <cmath>

#include "server/engine/core/highway_targets.h"
#include "server/engine/core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/engine/core/distance.cc"
#include <hwy/foreach_target.h>

// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "server/engine/core/tile_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace akin::HWY_NAMESPACE {

using Doubles = Vector<double>;

struct AddAbsoluteDifference {
  HWY_INLINE Doubles operator()(Doubles left, Doubles right, Doubles sum) const {
    return hn::Add(sum, hn::Abs(hn::Sub(left, right)));
  }
};

struct KeepLargestDifference {
  HWY_INLINE Doubles operator()(Doubles left, Doubles right, Doubles largest) const {
    return hn::Max(largest, hn::Abs(hn::Sub(left, right)));
  }
};

class AddWholePower {
 public:
  explicit AddWholePower(int order) : order_(order) {}

  HWY_INLINE Doubles operator()(Doubles left, Doubles right, Doubles sum) const {
    const Doubles size = hn::Abs(hn::Sub(left, right));
    Doubles power = size;
    for (int i = 1; i < order_; ++i) power = hn::Mul(power, size);
    return hn::Add(power, sum);
  }

 private:
  int order_;
};

class AddPowerOfDifference {
 public:
  explicit AddPowerOfDifference(double order) : whole_(static_cast<int>(order)), fraction_(order - std::floor(order)) {}

  HWY_NOINLINE Doubles operator()(Doubles left, Doubles right, Doubles sum) const {
    const Tag<double> tag;
    const Doubles size = hn::Abs(hn::Sub(left, right));
    const Doubles power = whole_(left, right, hn::Zero(tag));
    if (fraction_ == 0.5) return hn::MulAdd(power, hn::Sqrt(size), sum);
    const Doubles logarithm = hn::Log(tag, hn::Max(size, hn::Set(tag, 1e-300)));
    return hn::MulAdd(power, hn::Exp(tag, hn::Mul(logarithm, hn::Set(tag, fraction_))), sum);
  }

 private:
  AddWholePower whole_;
  double fraction_;
};

template <typename Body>
HWY_INLINE void WithStepOfOrder(double order, const Body& body) {
  if (order == 2) return body(AddSquaredDifference());
  if (order == 1) return body(AddAbsoluteDifference());
  if (std::isinf(order)) return body(KeepLargestDifference());
  if (order == std::floor(order)) return body(AddWholePower(static_cast<int>(order)));
  body(AddPowerOfDifference(order));
}

template <typename T, typename Step>
void StoreDistances(const ConstRef<T>& rows, TileView<T> others, Step step, MutableRef<T>& out) {
  const Tag<T> tag;
  const RowIndex stride = out.outerStride();
  for (RowIndex first = 0; first < others.rows; first += kStripRows<T>) {
    const RowIndex count = std::min<RowIndex>(kStripRows<T>, others.rows - first);
    T* const corner = out.data() + first;
    Sweep(StripAt(others, first), others.columns, OthersOf<T>(rows), step,
          [&](RowIndex row, Vector<T> low, Vector<T> high) HWY_ATTR {
            T partial[kStripRows<T>];
            T* const target = count == kStripRows<T> ? corner + (row * stride) : partial;
            hn::StoreU(low, tag, target);
            hn::StoreU(high, tag, target + kLanes<T>);
            if (count < kStripRows<T>) std::copy_n(partial, count, corner + (row * stride));
          });
  }
}

template <typename T, typename Step>
void StoreNearest(TileView<T> rows, const ConstRef<T>& centers, Step step, NearestOutput<T> out) {
  for (RowIndex first = 0; first < rows.rows; first += kStripRows<T>) {
    LowestTwo<T> low_rows;
    LowestTwo<T> high_rows;
    Sweep(StripAt(rows, first), rows.columns, OthersOf<T>(centers), step,
          [&](RowIndex center, Vector<T> low, Vector<T> high) HWY_ATTR {
            low_rows.Offer(center, low);
            high_rows.Offer(center, high);
          });
    const auto store = [&](const LowestTwo<T>& found, RowIndex row) HWY_ATTR {
      found.StoreIndexes(out.center + row);
      hn::StoreU(found.lowest, Tag<T>(), out.distance + row);
      hn::StoreU(found.second, Tag<T>(), out.second + row);
    };
    store(low_rows, first);
    store(high_rows, first + kLanes<T>);
  }
}

// Highway dispatches plain functions only.
void FloatDistances(const ConstRef<float>& rows, TileView<float> others, MutableRef<float>& out) {
  StoreDistances(rows, others, AddSquaredDifference(), out);
}
void DoubleDistances(const ConstRef<double>& rows, TileView<double> others, double order, MutableRef<double>& out) {
  WithStepOfOrder(order, [&](auto step) HWY_ATTR { StoreDistances(rows, others, step, out); });
}
void FloatNearest(TileView<float> rows, const ConstRef<float>& centers, NearestOutput<float> out) {
  StoreNearest(rows, centers, AddSquaredDifference(), out);
}
void DoubleNearest(TileView<double> rows, const ConstRef<double>& centers, double order, NearestOutput<double> out) {
  WithStepOfOrder(order, [&](auto step) HWY_ATTR { StoreNearest(rows, centers, step, out); });
}

}  // namespace akin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace akin {
namespace {

HWY_EXPORT(FloatDistances);
HWY_EXPORT(DoubleDistances);
HWY_EXPORT(FloatNearest);
HWY_EXPORT(DoubleNearest);

template <typename Scalar>
RowMatrix<Scalar> AllDistances(const ConstRef<Scalar>& rows, const ConstRef<Scalar>& others) {
  constexpr RowIndex kPanelRows = 64;  // Few enough to stay in the cache while the tiles pass by.
  const Tiles<Scalar> tiles(others);
  RowMatrix<Scalar> distances(rows.rows(), others.rows());
  ParallelFor((rows.rows() + kPanelRows - 1) / kPanelRows, [&](std::int64_t panel) {
    const RowIndex first = panel * kPanelRows;
    const RowIndex count = std::min(kPanelRows, rows.rows() - first);
    SquaredDistances(rows.middleRows(first, count), tiles.view(), distances.middleRows(first, count));
  });
  return distances;
}

}  // namespace

FloatMatrix SquaredDistances(const ConstRef<float>& rows, const ConstRef<float>& others) {
  return AllDistances<float>(rows, others);
}

Matrix SquaredDistances(const ConstRef<double>& rows, const ConstRef<double>& others) {
  return AllDistances<double>(rows, others);
}

void SquaredDistances(const ConstRef<float>& rows, TileView<float> others, MutableRef<float> out) {
  HWY_DYNAMIC_DISPATCH(FloatDistances)(rows, others, out);
}

void SquaredDistances(const ConstRef<double>& rows, TileView<double> others, MutableRef<double> out) {
  MinkowskiCosts(rows, others, 2, out);
}

void FindNearest(TileView<float> rows, const ConstRef<float>& centers, NearestOutput<float> out) {
  HWY_DYNAMIC_DISPATCH(FloatNearest)(rows, centers, out);
}

void FindNearest(TileView<double> rows, const ConstRef<double>& centers, NearestOutput<double> out) {
  FindMinkowskiNearest(rows, centers, 2, out);
}

void MinkowskiCosts(const ConstRef<double>& rows, TileView<double> others, double order, MutableRef<double> out) {
  HWY_DYNAMIC_DISPATCH(DoubleDistances)(rows, others, order, out);
}

void FindMinkowskiNearest(TileView<double> rows, const ConstRef<double>& centers, double order,
                          NearestOutput<double> out) {
  HWY_DYNAMIC_DISPATCH(DoubleNearest)(rows, centers, order, out);
}

}  // namespace akin
#endif
