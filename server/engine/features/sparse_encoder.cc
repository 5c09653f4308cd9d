#include <algorithm>
#include <limits>
#include <utility>

#include "server/engine/features/encoder.h"
#include "server/engine/features/moments.h"
#include "server/engine/features/sparse.h"

namespace akin {
namespace {

// No scales stand for scales of 1.
using SparseScales = std::shared_ptr<const Eigen::RowVectorXd>;

class ScaledSparsePoints final : public Points {
 public:
  ScaledSparsePoints(Selection cells, SparseScales scales) : cells_(std::move(cells)), scales_(std::move(scales)) {}

  RowIndex rows() const override { return cells_.rows(); }
  int columns() const override { return cells_.width(); }
  bool sparse() const override { return true; }

  MatrixView Read(RowRange range, Matrix& scratch) const override { return ReadDensified(*this, range, scratch); }
  SparseView ReadSparse(RowRange range, SparseRows& scratch) const override {
    scratch = cells_.ReadSparse(range);
    for (std::size_t entry = 0; scales_ && entry < scratch.values.size(); ++entry) {
      constexpr double kLargest = std::numeric_limits<float>::max();
      const double scaled = scratch.values[entry] * (*scales_)[scratch.columns[entry]];
      scratch.values[entry] = static_cast<float>(std::clamp(scaled, -kLargest, kLargest));
    }
    return SparseView::Of(scratch);
  }

 private:
  Selection cells_;
  SparseScales scales_;
};

class SparseEncoder final : public Encoder {
 public:
  SparseEncoder(int width, SparseScales scales) : width_(width), scales_(std::move(scales)) {}

  absl::StatusOr<std::shared_ptr<const Points>> Encode(const Selection& cells, Run& /*run*/) const override {
    return std::make_shared<ScaledSparsePoints>(cells, scales_);
  }
  Parameters Save() const override {
    Parameters saved{.kind = "sparse", .scalars = {{"width", width_}}};
    if (scales_) saved.matrices["scales"] = *scales_;
    return saved;
  }
  int dimensions() const override { return width_; }

 private:
  int width_;
  SparseScales scales_;
};

}  // namespace

absl::StatusOr<FittedEncoder> FitSparseEncoder(const Selection& cells, const FeatureOptions& options, Run& /*run*/) {
  SparseScales scales;
  std::string treatment = "kept sparse and in its own units";
  if (options.scale != Scale::kNone) {
    const bool by_range = options.scale == Scale::kMinMax;
    const ColumnMoments moments = MeasureColumns(ScaledSparsePoints(cells, nullptr));
    scales = std::make_shared<Eigen::RowVectorXd>(Eigen::RowVectorXd::NullaryExpr(cells.width(), [&](Eigen::Index i) {
      const double spread = by_range ? moments.columns[i].range() : moments.columns[i].deviation();
      return spread > 0 ? 1 / spread : 0;
    }));
    treatment = by_range ? "kept sparse; scaled to a range of 1" : "kept sparse; scaled to a variance of 1";
  }
  return FittedEncoder{std::make_shared<SparseEncoder>(cells.width(), scales),
                       std::make_shared<ScaledSparsePoints>(cells, scales),
                       {std::move(treatment)}};
}

std::shared_ptr<const Encoder> LoadSparseEncoder(const Parameters& saved) {
  const auto scales = saved.matrices.find("scales");
  return std::make_shared<SparseEncoder>(
      static_cast<int>(saved.scalars.at("width")),
      scales == saved.matrices.end() ? nullptr : std::make_shared<Eigen::RowVectorXd>(scales->second));
}

}  // namespace akin
