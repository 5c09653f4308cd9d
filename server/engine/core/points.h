#pragma once

#include <span>
#include <utility>

#include "server/engine/core/matrix.h"

namespace akin {

// Finite feature vectors, read a range of rows at a time. A source may be in memory, mapped, or computed on
// each read. Dense sources lie around the origin, so that floats keep their detail; sparse ones are not centered.
//
// A read returns a view of the source's own memory or of `scratch`. Safe to read from many threads.
class Points {
 public:
  virtual ~Points() = default;

  virtual RowIndex rows() const = 0;
  virtual int columns() const = 0;
  // Whether ReadSparse is the cheap way to read.
  virtual bool sparse() const { return false; }

  // The exact values.
  virtual MatrixView Read(RowRange range, Matrix& scratch) const = 0;
  // The values rounded to float. Those past its range become infinite.
  virtual FloatMatrixView ReadFloats(RowRange range, FloatMatrix& scratch) const;
  virtual SparseView ReadSparse(RowRange range, SparseRows& scratch) const;
};

// The given rows, in that order.
Matrix GatherRows(const Points& points, std::span<const RowIndex> rows);

// Points that own a dense matrix of floats or doubles.
template <typename Scalar>
class DensePoints final : public Points {
 public:
  explicit DensePoints(RowMatrix<Scalar> values) : values_(std::move(values)) {}

  const RowMatrix<Scalar>& values() const { return values_; }

  RowIndex rows() const override { return values_.rows(); }
  int columns() const override { return static_cast<int>(values_.cols()); }
  MatrixView Read(RowRange range, Matrix& scratch) const override;
  FloatMatrixView ReadFloats(RowRange range, FloatMatrix& scratch) const override;

 private:
  RowMatrix<Scalar> values_;
};

extern template class DensePoints<float>;
extern template class DensePoints<double>;

class SparsePoints final : public Points {
 public:
  SparsePoints(SparseRows values, int columns) : values_(std::move(values)), columns_(columns) {}

  RowIndex rows() const override { return values_.rows(); }
  int columns() const override { return columns_; }
  bool sparse() const override { return true; }
  MatrixView Read(RowRange range, Matrix& scratch) const override;
  SparseView ReadSparse(RowRange range, SparseRows& scratch) const override;

 private:
  SparseRows values_;
  int columns_;
};

// Writes `sparse` into `dense`, zeros included.
void Densify(SparseView sparse, Eigen::Ref<Matrix> dense);

}  // namespace akin
