#include "server/engine/features/joined_points.h"

#include <utility>

#include "server/engine/features/sparse.h"

namespace akin {
namespace {

class JoinedPoints final : public Points {
 public:
  explicit JoinedPoints(std::vector<WeightedPoints> parts) : parts_(std::move(parts)) {
    for (const WeightedPoints& part : parts_) {
      firsts_.push_back(firsts_.back() + part.points->columns());
      sparse_ = sparse_ || part.points->sparse();
    }
  }

  RowIndex rows() const override { return parts_[0].points->rows(); }
  int columns() const override { return firsts_.back(); }
  bool sparse() const override { return sparse_; }

  MatrixView Read(RowRange range, Matrix& scratch) const override {
    return sparse_ ? ReadDensified(*this, range, scratch) : Join(&Points::Read, range, scratch);
  }
  FloatMatrixView ReadFloats(RowRange range, FloatMatrix& scratch) const override {
    return Join(&Points::ReadFloats, range, scratch);
  }

  SparseView ReadSparse(RowRange range, SparseRows& scratch) const override {
    std::vector<SparseRows> part_scratch(parts_.size());
    std::vector<SparseView> views(parts_.size());
    for (std::size_t i = 0; i < parts_.size(); ++i) views[i] = parts_[i].points->ReadSparse(range, part_scratch[i]);
    scratch = {};
    for (RowIndex row = 0; row < range.count; ++row) {
      for (std::size_t i = 0; i < parts_.size(); ++i) {
        for (std::int64_t entry = views[i].starts[row]; entry < views[i].starts[row + 1]; ++entry) {
          scratch.columns.push_back(firsts_[i] + views[i].columns[entry]);
          scratch.values.push_back(static_cast<float>(parts_[i].weight * views[i].values[entry]));
        }
      }
      scratch.starts.push_back(std::ssize(scratch.values));
    }
    return SparseView::Of(scratch);
  }

 private:
  template <typename Reader, typename Scalar>
  Eigen::Map<const RowMatrix<Scalar>> Join(Reader read, RowRange range, RowMatrix<Scalar>& scratch) const {
    scratch.resize(range.count, columns());
    RowMatrix<Scalar> part_scratch;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const Points& part = *parts_[i].points;
      scratch.middleCols(firsts_[i], part.columns()) =
          (part.*read)(range, part_scratch) * static_cast<Scalar>(parts_[i].weight);
    }
    return {scratch.data(), scratch.rows(), scratch.cols()};
  }

  std::vector<WeightedPoints> parts_;
  std::vector<int> firsts_ = {0};  // The first column of each part, then the number of columns.
  bool sparse_ = false;
};

}  // namespace

std::shared_ptr<const Points> JoinPoints(std::vector<WeightedPoints> parts) {
  if (parts.size() == 1 && parts[0].weight == 1) return parts[0].points;
  return std::make_shared<JoinedPoints>(std::move(parts));
}

}  // namespace akin
