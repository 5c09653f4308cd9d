#include "server/engine/core/points.h"

#include <type_traits>

#include "server/engine/core/parallel.h"

namespace akin {
namespace {

template <typename Wanted, typename Held>
Eigen::Map<const RowMatrix<Wanted>> ViewOrConvert(const RowMatrix<Held>& values, RowRange range,
                                                  RowMatrix<Wanted>& scratch) {
  if constexpr (std::is_same_v<Wanted, Held>) {
    return {values.data() + (range.first * values.cols()), range.count, values.cols()};
  } else {
    scratch = values.middleRows(range.first, range.count).template cast<Wanted>();
    return {scratch.data(), scratch.rows(), scratch.cols()};
  }
}

}  // namespace

FloatMatrixView Points::ReadFloats(RowRange range, FloatMatrix& scratch) const {
  Matrix exact;
  scratch = Read(range, exact).cast<float>();
  return {scratch.data(), scratch.rows(), scratch.cols()};
}

SparseView Points::ReadSparse(RowRange range, SparseRows& scratch) const {
  FloatMatrix dense_scratch;
  const FloatMatrixView dense = ReadFloats(range, dense_scratch);
  scratch = {};
  for (RowIndex row = 0; row < dense.rows(); ++row) {
    for (int column = 0; column < dense.cols(); ++column) {
      if (dense(row, column) == 0) continue;
      scratch.columns.push_back(column);
      scratch.values.push_back(dense(row, column));
    }
    scratch.starts.push_back(std::ssize(scratch.values));
  }
  return SparseView::Of(scratch);
}

Matrix GatherRows(const Points& points, std::span<const RowIndex> rows) {
  Matrix gathered(std::ssize(rows), points.columns());
  ForEachBlock(gathered.rows(), [&](RowRange range) {
    Matrix scratch;
    for (RowIndex i = range.first; i < range.end(); ++i) gathered.row(i) = points.Read({rows[i], 1}, scratch);
  });
  return gathered;
}

template <typename Scalar>
MatrixView DensePoints<Scalar>::Read(RowRange range, Matrix& scratch) const {
  return ViewOrConvert(values_, range, scratch);
}

template <typename Scalar>
FloatMatrixView DensePoints<Scalar>::ReadFloats(RowRange range, FloatMatrix& scratch) const {
  return ViewOrConvert(values_, range, scratch);
}

template class DensePoints<float>;
template class DensePoints<double>;

MatrixView SparsePoints::Read(RowRange range, Matrix& scratch) const {
  scratch.resize(range.count, columns_);
  Densify(SparseView::Of(values_).Slice(range), scratch);
  return {scratch.data(), scratch.rows(), scratch.cols()};
}

SparseView SparsePoints::ReadSparse(RowRange range, SparseRows& /*scratch*/) const {
  return SparseView::Of(values_).Slice(range);
}

void Densify(SparseView sparse, Eigen::Ref<Matrix> dense) {
  dense.setZero();
  for (RowIndex row = 0; row < sparse.rows(); ++row) {
    for (std::int64_t entry = sparse.starts[row]; entry < sparse.starts[row + 1]; ++entry) {
      dense(row, sparse.columns[entry]) = sparse.values[entry];
    }
  }
}

}  // namespace akin
