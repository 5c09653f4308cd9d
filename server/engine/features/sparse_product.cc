#include "server/engine/core/highway_targets.h"
#include "server/engine/core/parallel.h"
#include "server/engine/features/sparse.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/engine/features/sparse_product.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace akin::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Sums in strips of four vectors, which stay in registers. Vectors at the end overlap the
// ones before them. `width` is at least one vector.
template <typename Lanes>
void MultiplyRow(Lanes lanes, std::span<const std::int32_t> columns, const float* values, const float* dense,
                 std::int64_t width, float* out) {
  const auto step = static_cast<std::int64_t>(hn::Lanes(lanes));
  for (std::int64_t first = 0; first < width; first += 4 * step) {
    const auto at = [&](int vector) { return std::min(first + (vector * step), width - step); };
    const std::int64_t offsets[] = {at(0), at(1), at(2), at(3)};
    auto sum0 = hn::Zero(lanes);
    auto sum1 = sum0;
    auto sum2 = sum0;
    auto sum3 = sum0;
    for (std::size_t entry = 0; entry < columns.size(); ++entry) {
      const float* row = dense + (columns[entry] * width);
      const auto value = hn::Set(lanes, values[entry]);
      sum0 = hn::MulAdd(value, hn::LoadU(lanes, row + offsets[0]), sum0);
      sum1 = hn::MulAdd(value, hn::LoadU(lanes, row + offsets[1]), sum1);
      sum2 = hn::MulAdd(value, hn::LoadU(lanes, row + offsets[2]), sum2);
      sum3 = hn::MulAdd(value, hn::LoadU(lanes, row + offsets[3]), sum3);
    }
    hn::StoreU(sum0, lanes, out + offsets[0]);
    hn::StoreU(sum1, lanes, out + offsets[1]);
    hn::StoreU(sum2, lanes, out + offsets[2]);
    hn::StoreU(sum3, lanes, out + offsets[3]);
  }
}

void MultiplySparseRows(const SparseView& sparse, const float* dense, std::int64_t width, float* out) {
  const hn::ScalableTag<float> full;
  for (RowIndex row = 0; row < sparse.rows(); ++row, out += width) {
    const std::int64_t first = sparse.starts[row];
    const auto columns = sparse.columns.subspan(first, sparse.starts[row + 1] - first);
    if (width >= static_cast<std::int64_t>(hn::Lanes(full))) {
      MultiplyRow(full, columns, sparse.values.data() + first, dense, width, out);
    } else {
      MultiplyRow(hn::CappedTag<float, 1>(), columns, sparse.values.data() + first, dense, width, out);
    }
  }
}

}  // namespace akin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace akin {

HWY_EXPORT(MultiplySparseRows);

FloatMatrix SparseProduct(SparseView sparse, const FloatMatrix& dense) {
  FloatMatrix product(sparse.rows(), dense.cols());
  ForEachBlock(sparse.rows(), [&](RowRange range) {
    HWY_DYNAMIC_DISPATCH(MultiplySparseRows)
    (sparse.Slice(range), dense.data(), dense.cols(), product.row(range.first).data());
  });
  return product;
}

}  // namespace akin
#endif
