#include "server/engine/core/product.h"

#include <oneapi/dnnl/dnnl.h>

#include <algorithm>
#include <new>
#include <type_traits>

#include "server/engine/core/highway_targets.h"
#include "server/engine/core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/engine/core/product.cc"
#include <hwy/foreach_target.h>

#include "server/engine/core/tile_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace akin::HWY_NAMESPACE {

struct AddProductOfLanes {
  template <typename V>
  HWY_INLINE V operator()(V left, V right, V sum) const {
    return hn::MulAdd(left, right, sum);
  }
};

// Lays `columns` of the right factor, over `depth`, across the lanes of a tile.
template <typename T>
void PackTile(const ConstRef<T>& right, bool transposed, RowRange depth, RowRange columns, T* tile) {
  const RowIndex depth_stride = transposed ? 1 : right.outerStride();
  const RowIndex lane_stride = transposed ? right.outerStride() : 1;
  const T* source = right.data() + (depth.first * depth_stride) + (columns.first * lane_stride);
  if (columns.count < kTileRows) std::fill_n(tile, depth.count * kTileRows, T{0});
  for (RowIndex step = 0; step < depth.count; ++step, source += depth_stride, tile += kTileRows) {
    HWY_UNROLL(8)
    for (RowIndex lane = 0; lane < columns.count; ++lane) tile[lane] = source[lane * lane_stride];
  }
}

template <typename T>
void AddStripProduct(const Others<T>& left, const T* strip, int depth, T scale, RowRange columns, MutableRef<T>& out) {
  const Tag<T> tag;
  const Vector<T> factor = hn::Set(tag, scale);
  T* const corner = out.data() + columns.first;
  const RowIndex stride = out.outerStride();
  Sweep(strip, depth, left, AddProductOfLanes(), [&](RowIndex row, Vector<T> low, Vector<T> high) HWY_ATTR {
    T* const target = corner + (row * stride);
    if (columns.count == kStripRows<T>) {
      hn::StoreU(hn::MulAdd(low, factor, hn::LoadU(tag, target)), tag, target);
      hn::StoreU(hn::MulAdd(high, factor, hn::LoadU(tag, target + kLanes<T>)), tag, target + kLanes<T>);
      return;
    }
    T partial[kStripRows<T>];
    hn::StoreU(low, tag, partial);
    hn::StoreU(high, tag, partial + kLanes<T>);
    for (RowIndex lane = 0; lane < columns.count; ++lane) target[lane] += scale * partial[lane];
  });
}

template <typename T>
void AddTiledProduct(const ConstRef<T>& left, const ConstRef<T>& right, Transposed transposed, T scale,
                     MutableRef<T>& out) {
  constexpr RowIndex kDepth = 192;  // A strip of this depth stays in the first-level cache.
  HWY_ALIGN T tile[kDepth * kTileRows];
  const bool flip = transposed == Transposed::kLeft;
  const RowIndex whole_depth = flip ? left.rows() : left.cols();
  for (RowIndex done = 0; done < whole_depth; done += kDepth) {
    const RowRange depth{done, std::min(kDepth, whole_depth - done)};
    const Others<T> rows = flip
                               ? Others<T>{left.data() + (done * left.outerStride()), out.rows(), 1, left.outerStride()}
                               : Others<T>{left.data() + done, out.rows(), left.outerStride(), 1};
    for (RowIndex first = 0; first < out.cols(); first += kTileRows) {
      const RowRange columns{first, std::min<RowIndex>(kTileRows, out.cols() - first)};
      PackTile(right, transposed == Transposed::kRight, depth, columns, tile);
      for (RowIndex lane = 0; lane < columns.count; lane += kStripRows<T>) {
        const RowRange strip{first + lane, std::min<RowIndex>(kStripRows<T>, columns.count - lane)};
        AddStripProduct(rows, tile + lane, static_cast<int>(depth.count), scale, strip, out);
      }
    }
  }
}

// Fills the columns of one row's product from `first` on, kVectors vectors at a time.
template <int kVectors, typename LaneTag>
HWY_INLINE RowIndex SumSparseRow(LaneTag tag, SparseView row, const ConstRef<float>& right, RowIndex first,
                                 float* out) {
  constexpr RowIndex kStep = hn::MaxLanes(LaneTag());
  for (; first + (kVectors * kStep) <= right.cols(); first += kVectors * kStep) {
    hn::Vec<LaneTag> sums[kVectors];
    HWY_UNROLL(4)
    for (auto& sum : sums) sum = hn::Zero(tag);
    for (std::int64_t entry = row.starts[0]; entry < row.starts[1]; ++entry) {
      const float* values = right.data() + (row.columns[entry] * right.outerStride()) + first;
      const auto factor = hn::Set(tag, row.values[entry]);
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i) sums[i] = hn::MulAdd(factor, hn::LoadU(tag, values + (i * kStep)), sums[i]);
    }
    HWY_UNROLL(4)
    for (int i = 0; i < kVectors; ++i) hn::StoreU(sums[i], tag, out + first + (i * kStep));
  }
  return first;
}

void SumSparseRows(SparseView left, const ConstRef<float>& right, MutableRef<float>& out) {
  for (RowIndex index = 0; index < left.rows(); ++index) {
    const SparseView row = left.Slice({index, 1});
    float* const target = out.data() + (index * out.outerStride());
    RowIndex done = SumSparseRow<4>(Tag<float>(), row, right, 0, target);
    done = SumSparseRow<2>(Tag<float>(), row, right, done, target);
    done = SumSparseRow<1>(Tag<float>(), row, right, done, target);
    SumSparseRow<1>(hn::CappedTag<float, 1>(), row, right, done, target);
  }
}

// Highway dispatches plain functions only.
void FloatProduct(const ConstRef<float>& left, const ConstRef<float>& right, Transposed transposed, float scale,
                  MutableRef<float>& out) {
  AddTiledProduct(left, right, transposed, scale, out);
}
void DoubleProduct(const ConstRef<double>& left, const ConstRef<double>& right, Transposed transposed, double scale,
                   MutableRef<double>& out) {
  AddTiledProduct(left, right, transposed, scale, out);
}

}  // namespace akin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
// omp.h comes with each compiler, and clang-tidy does not find GCC's.
extern "C" void omp_set_num_threads(int threads) noexcept;

namespace akin {
namespace {

HWY_EXPORT(FloatProduct);
HWY_EXPORT(DoubleProduct);
HWY_EXPORT(SumSparseRows);

// oneDNN compiles its kernels on the first call, which takes longer than any product below this many multiplications.
constexpr double kLibraryWork = 2e8;
constexpr RowIndex kPanelRows = 256;
constexpr RowIndex kPanelColumns = 1024;

// out = scale * the product + kept * out.
void LibraryProduct(const ConstRef<float>& left, const ConstRef<float>& right, Transposed transposed, float scale,
                    float kept, MutableRef<float>& out) {
  omp_set_num_threads(1);  // For the calling thread alone. ParallelFor does the threading.
  const bool flip = transposed == Transposed::kLeft;
  const auto stride = [](const auto& matrix) { return std::max(matrix.outerStride(), matrix.cols()); };
  const dnnl_status_t status = dnnl_sgemm(flip ? 'T' : 'N', transposed == Transposed::kRight ? 'T' : 'N', out.rows(),
                                          out.cols(), flip ? left.rows() : left.cols(), scale, left.data(),
                                          stride(left), right.data(), stride(right), kept, out.data(), stride(out));
  if (status != dnnl_success) throw std::bad_alloc();  // The shapes are valid, so nothing else can fail.
}

// Splits `out` into panels by their given shape alone, and calls multiply(left part, right part, panel) for each.
template <typename Scalar, typename Multiply>
void ForEachPanel(const ConstRef<Scalar>& left, const ConstRef<Scalar>& right, Transposed transposed,
                  MutableRef<Scalar> out, RowIndex panel_rows, RowIndex panel_columns, const Multiply& multiply) {
  const RowIndex across = (out.cols() + panel_columns - 1) / panel_columns;
  ParallelFor((out.rows() + panel_rows - 1) / panel_rows * across, [&](std::int64_t panel) {
    const RowIndex row = panel / across * panel_rows;
    const RowIndex column = panel % across * panel_columns;
    const RowIndex rows = std::min(panel_rows, out.rows() - row);
    const RowIndex columns = std::min(panel_columns, out.cols() - column);
    const ConstRef<Scalar> left_part =
        transposed == Transposed::kLeft ? left.block(0, row, left.rows(), rows) : left.block(row, 0, rows, left.cols());
    const ConstRef<Scalar> right_part = transposed == Transposed::kRight
                                            ? right.block(column, 0, columns, right.cols())
                                            : right.block(0, column, right.rows(), columns);
    MutableRef<Scalar> out_part = out.block(row, column, rows, columns);
    multiply(left_part, right_part, out_part);
  });
}

template <typename Scalar>
void AddPanels(const ConstRef<Scalar>& left, const ConstRef<Scalar>& right, Transposed transposed, Scalar scale,
               MutableRef<Scalar> out, [[maybe_unused]] bool large) {
  const auto add = [&](const ConstRef<Scalar>& left_part, const ConstRef<Scalar>& right_part,
                       MutableRef<Scalar>& panel) {
    if constexpr (std::is_same_v<Scalar, double>) {
      HWY_DYNAMIC_DISPATCH(DoubleProduct)(left_part, right_part, transposed, scale, panel);
    } else if (large) {
      LibraryProduct(left_part, right_part, transposed, scale, 1, panel);
    } else {
      HWY_DYNAMIC_DISPATCH(FloatProduct)(left_part, right_part, transposed, scale, panel);
    }
  };
  ForEachPanel<Scalar>(left, right, transposed, out, kPanelRows, kPanelColumns, add);
}

template <typename Scalar>
void AddAnyProduct(const ConstRef<Scalar>& left, const ConstRef<Scalar>& right, Transposed transposed, Scalar scale,
                   MutableRef<Scalar> out) {
  const RowIndex depth = transposed == Transposed::kLeft ? left.rows() : left.cols();
  const bool large = static_cast<double>(out.size()) * static_cast<double>(depth) >= kLibraryWork;
  if (transposed != Transposed::kLeft || depth <= kBlockRows || out.rows() > kPanelRows) {
    return AddPanels<Scalar>(left, right, transposed, scale, out, large);
  }
  // A sum over many data rows into a small matrix: the threads share out the rows.
  out += SumBlocks(depth, [&](RowRange range) {
    RowMatrix<Scalar> sum = RowMatrix<Scalar>::Zero(out.rows(), out.cols());
    AddPanels<Scalar>(left.middleRows(range.first, range.count), right.middleRows(range.first, range.count), transposed,
                      scale, sum, large);
    return sum;
  });
}

template <typename Scalar>
RowMatrix<Scalar> AnyProduct(const ConstRef<Scalar>& left, const ConstRef<Scalar>& right, Transposed transposed) {
  RowMatrix<Scalar> product = RowMatrix<Scalar>::Zero(transposed == Transposed::kLeft ? left.cols() : left.rows(),
                                                      transposed == Transposed::kRight ? right.rows() : right.cols());
  AddAnyProduct<Scalar>(left, right, transposed, 1, product);
  return product;
}

}  // namespace

FloatMatrix Product(const ConstRef<float>& left, const ConstRef<float>& right, Transposed transposed) {
  return AnyProduct<float>(left, right, transposed);
}

Matrix Product(const ConstRef<double>& left, const ConstRef<double>& right, Transposed transposed) {
  return AnyProduct<double>(left, right, transposed);
}

void AddProduct(const ConstRef<float>& left, const ConstRef<float>& right, Transposed transposed, float scale,
                MutableRef<float> out) {
  AddAnyProduct<float>(left, right, transposed, scale, out);
}

void AddProduct(const ConstRef<double>& left, const ConstRef<double>& right, Transposed transposed, double scale,
                MutableRef<double> out) {
  AddAnyProduct<double>(left, right, transposed, scale, out);
}

void SetBatchProduct(const ConstRef<float>& left, const ConstRef<float>& right, Transposed transposed,
                     MutableRef<float> out) {
  // A batch is too short for panels of rows to keep threads busy, so the longer side is cut.
  const RowIndex longer = std::max(out.rows(), out.cols());
  const RowIndex parts = std::max<RowIndex>(1, (longer + (kPanelRows / 2)) / kPanelRows);
  const RowIndex part = PaddedToTiles((longer + parts - 1) / parts);
  const bool tall = out.rows() == longer;
  ForEachPanel<float>(
      left, right, transposed, out, tall ? part : longer, tall ? longer : part,
      [&](const ConstRef<float>& left_part, const ConstRef<float>& right_part, MutableRef<float>& panel) {
        LibraryProduct(left_part, right_part, transposed, 1, 0, panel);
      });
}

void SparseProduct(SparseView left, const ConstRef<float>& right, MutableRef<float> out) {
  HWY_DYNAMIC_DISPATCH(SumSparseRows)(left, right, out);
}

}  // namespace akin
#endif
