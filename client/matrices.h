#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <concepts>
#include <memory>
#include <type_traits>

#include "client/input.h"

namespace akin::client {

template <typename T>
concept DenseMatrix = std::derived_from<std::decay_t<T>, Eigen::DenseBase<std::decay_t<T>>>;

// The rows of a dense matrix, map or block, in either storage order. NaN is a missing value. Floats travel as floats
// and all else as doubles. A temporary is kept in the input; a variable is not copied, and has to outlive it.
template <DenseMatrix Matrix>
Input FromMatrix(Matrix&& matrix) {
  struct Holder {
    Matrix matrix;
  };
  constexpr bool kFloats = std::is_same_v<typename std::decay_t<Matrix>::Scalar, float>;
  using Scalar = std::conditional_t<kFloats, float, double>;
  using RowMajor = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  auto held = std::make_shared<const Holder>(Holder{std::forward<Matrix>(matrix)});
  return [held](int64_t first, v1::Rows& batch) -> int64_t {
    const int64_t columns = held->matrix.cols();
    const int64_t rows_that_fit = 1 + kBatchBytes / (1 + columns * sizeof(Scalar));
    const int64_t count = std::min<int64_t>(rows_that_fit, held->matrix.rows() - first);
    batch.mutable_dense()->set_column_count(columns);
    google::protobuf::RepeatedField<Scalar>* values = nullptr;
    if constexpr (kFloats) {
      values = batch.mutable_dense()->mutable_floats();
    } else {
      values = batch.mutable_dense()->mutable_doubles();
    }
    values->Resize(count * columns, 0);
    Eigen::Map<RowMajor>(values->mutable_data(), count, columns) =
        held->matrix.middleRows(first, count).matrix().template cast<Scalar>();
    return count;
  };
}

// The rows of a sparse matrix, which stay sparse. The input keeps a copy, in single precision.
template <typename Derived>
Input FromMatrix(const Eigen::SparseMatrixBase<Derived>& matrix) {
  using RowMajor = Eigen::SparseMatrix<float, Eigen::RowMajor, typename Derived::StorageIndex>;
  auto copy = std::make_shared<const RowMajor>(matrix.template cast<float>());
  return [copy](int64_t first, v1::Rows& batch) -> int64_t {
    constexpr int64_t kEntriesPerBatch = kBatchBytes / (sizeof(int32_t) + sizeof(float));
    v1::SparseMatrix& sparse = *batch.mutable_sparse();
    sparse.set_column_count(copy->cols());
    for (int64_t row = first; row < copy->rows() && sparse.values_size() + row - first < kEntriesPerBatch; ++row) {
      const int before = sparse.values_size();
      for (typename RowMajor::InnerIterator entry(*copy, row); entry; ++entry) {
        sparse.add_columns(entry.col());
        sparse.add_values(entry.value());
      }
      sparse.add_row_sizes(sparse.values_size() - before);
    }
    return sparse.row_sizes_size();
  };
}

}  // namespace akin::client
