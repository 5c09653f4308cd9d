#include "server/engine/features/reduction.h"

#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/random.h"
#include "server/engine/features/sparse.h"

namespace akin {
namespace {

constexpr int kMostKeptColumns = 64;
constexpr int kComponents = 50;
// Text spreads over more directions, and so do the many clusters of long data.
constexpr int kRicherComponents = 100;
constexpr RowIndex kLongData = 50'000;
constexpr double kFarthest = 1e12;
constexpr RowIndex kRowsToFitAxes = 12'000;

// A range of other points.
class PointsRange final : public Points {
 public:
  PointsRange(const Points& all, RowRange range) : all_(all), range_(range) {}

  RowIndex rows() const override { return range_.count; }
  int columns() const override { return all_.columns(); }
  bool sparse() const override { return all_.sparse(); }
  MatrixView Read(RowRange range, Matrix& scratch) const override { return all_.Read(Shift(range), scratch); }
  FloatMatrixView ReadFloats(RowRange range, FloatMatrix& scratch) const override {
    return all_.ReadFloats(Shift(range), scratch);
  }
  SparseView ReadSparse(RowRange range, SparseRows& scratch) const override {
    return all_.ReadSparse(Shift(range), scratch);
  }

 private:
  RowRange Shift(RowRange range) const { return {range_.first + range.first, range.count}; }

  const Points& all_;
  RowRange range_;
};

}  // namespace

absl::StatusOr<Reduction> Reduction::Fit(const Points& points, bool cosine, std::uint64_t seed, Run& run) {
  Reduction reduction;
  reduction.input_columns_ = points.columns();
  reduction.cosine_ = cosine;
  if (points.columns() > kMostKeptColumns) {
    const bool rich = cosine || points.sparse() || points.rows() > kLongData;
    const PcaOptions options{
        .components = rich ? kRicherComponents : kComponents, .sample_rows = kRowsToFitAxes, .seed = seed};
    ASSIGN_OR_RETURN(reduction.pca_, FitPca(points, options, run));
  } else {
    const double largest = GatherRows(points, Random(seed).Sample(points.rows(), kBlockRows)).cwiseAbs().maxCoeff();
    if (largest > 1e6 || (largest < 1e-6 && largest > 1e-300)) reduction.scale_ = 1 / largest;
  }
  return reduction;
}

Reduction Reduction::Load(const Parameters& saved) {
  Reduction reduction;
  reduction.input_columns_ = static_cast<int>(saved.scalars.at("columns"));
  reduction.cosine_ = saved.scalars.at("cosine") != 0;
  reduction.scale_ = saved.scalars.at("scale");
  if (!saved.parts.empty()) reduction.pca_ = Pca::Load(saved.parts.front());
  return reduction;
}

Parameters Reduction::Save() const {
  Parameters saved{.kind = "reduction",
                   .scalars = {{"columns", input_columns_}, {"cosine", cosine_ ? 1 : 0}, {"scale", scale_}}};
  if (pca_) saved.parts.push_back(pca_->Save());
  return saved;
}

FloatMatrix Reduction::ApplyToAll(const Points& few) const {
  Run unstoppable;
  FloatMatrix coordinates;
  if (pca_) {
    coordinates = Project(few, *pca_, unstoppable).value();
  } else {
    Matrix scratch;
    coordinates = (few.Read({0, few.rows()}, scratch) * scale_).cwiseMin(kFarthest).cwiseMax(-kFarthest).cast<float>();
  }
  if (cosine_) {
    for (auto row : coordinates.rowwise()) row.normalize();
  }
  return coordinates;
}

FloatMatrix Reduction::Apply(const Points& points, RowRange range) const {
  return ApplyToAll(PointsRange(points, range));
}

FloatMatrix Reduction::Apply(const Points& points, std::span<const RowIndex> rows) const {
  FloatMatrix coordinates(rows.size(), output_columns());
  if (rows.empty()) return coordinates;
  ForEachBlock(coordinates.rows(), [&](RowRange range) {
    const auto some = rows.subspan(range.first, range.count);
    coordinates.middleRows(range.first, range.count) =
        points.sparse() ? ApplyToAll(SparsePoints(GatherSparseRows(points, some), points.columns()))
                        : ApplyToAll(DensePoints<double>(GatherRows(points, some)));
  });
  return coordinates;
}

}  // namespace akin
