#include "server/engine/features/term_space.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/features/corpus.h"
#include "server/engine/features/encoder.h"
#include "server/engine/features/moments.h"
#include "server/engine/features/scaled_points.h"
#include "server/engine/features/sparse.h"

namespace akin {

std::vector<int> UsefulTerms(std::span<const RowIndex> rows_per_term, int most) {
  std::vector<int> repeated = MostFrequent(rows_per_term, 2, most);
  return repeated.empty() ? MostFrequent(rows_per_term, 1, most) : repeated;
}

TermSpace::TermSpace(const SparseRows& counts, int terms)
    : logarithmic_(std::ranges::all_of(counts.values, [](float x) { return x >= 0 && x == std::trunc(x); })),
      weights_(terms) {
  const std::vector<RowIndex> rows_per_term = RowsPerColumn(SparseView::Of(counts), terms);
  for (int term = 0; term < terms; ++term) {
    weights_[term] = 1 + std::log(static_cast<float>(1 + counts.rows()) / static_cast<float>(1 + rows_per_term[term]));
  }
}

std::shared_ptr<const SparsePoints> TermSpace::Weigh(SparseRows counts) const {
  ForEachBlock(counts.rows(), [&](RowRange range) {
    std::vector<double> weighted;
    for (RowIndex row = range.first; row < range.end(); ++row) {
      const std::int64_t first = counts.starts[row];
      weighted.clear();
      double squares = 0;
      for (std::int64_t entry = first; entry < counts.starts[row + 1]; ++entry) {
        const float count = counts.values[entry];
        const double frequency = logarithmic_ && count > 1 ? 1 + std::log(count) : count;
        squares += std::pow(weighted.emplace_back(frequency * weights_[counts.columns[entry]]), 2);
      }
      const double scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
      for (int i = 0; i < std::ssize(weighted); ++i) counts.values[first + i] = static_cast<float>(weighted[i] * scale);
    }
  });
  return std::make_shared<SparsePoints>(std::move(counts), weights_.size());
}

absl::StatusOr<std::shared_ptr<const Points>> TermSpace::Embed(std::shared_ptr<const SparsePoints> weighted,
                                                               Run& run) const {
  if (!dense()) return weighted;
  ASSIGN_OR_RETURN(FloatMatrix vectors, Project(*weighted, *projection_, run));
  // A row with no term, or only terms that the axes leave out, has no direction: scaling it up would show rounding
  // noise.
  for (auto row : vectors.rowwise()) {
    if ((row + projection_->offset).squaredNorm() <= 1e-8F) row.setZero();
  }
  NormalizeRows(vectors);
  return std::make_shared<DensePoints<float>>(std::move(vectors));
}

absl::StatusOr<TermSpace> TermSpace::ByTfidf(SparseRows counts, int terms, const FeatureOptions& options, Run& run,
                                             std::shared_ptr<const Points>& points) {
  TermSpace space(counts, terms);
  auto weighted = space.Weigh(std::move(counts));
  if (options.text_dimensions > 0) {
    const PcaOptions svd{
        .components = options.text_dimensions, .center = false, .sample_rows = 100000, .seed = options.seed};
    ASSIGN_OR_RETURN(space.projection_, FitPca(*weighted, svd, run));
  }
  ASSIGN_OR_RETURN(points, space.Embed(std::move(weighted), run));
  return space;
}

absl::StatusOr<TermSpace> TermSpace::ByVectors(SparseRows counts, FloatMatrix vectors, Run& run,
                                               std::shared_ptr<const Points>& points) {
  TermSpace space(counts, static_cast<int>(vectors.rows()));
  auto weighted = space.Weigh(std::move(counts));
  NormalizeRows(vectors);
  Pca& projection =
      space.projection_.emplace(Pca{.mean = MeasureColumns(*weighted).Means(), .axes = std::move(vectors)});
  projection.variances.setZero(projection.components());
  projection.offset = projection.mean.cast<float>() * projection.axes;
  ASSIGN_OR_RETURN(points, space.Embed(std::move(weighted), run));
  return space;
}

absl::StatusOr<std::shared_ptr<const Points>> TermSpace::Encode(SparseRows counts, Run& run) const {
  return Embed(Weigh(std::move(counts)), run);
}

std::string TermSpace::DescribeTfidf(std::string_view term) const {
  return fmt::format("TF-IDF over {}{}", Counted(weights_.size(), term),
                     dense() ? ", reduced by SVD to " + Counted(dimensions(), "dimension") : "");
}

Parameters TermSpace::Save() const {
  Parameters saved{.kind = "term_space",
                   .scalars = {{"logarithmic", logarithmic_}},
                   .matrices = {{"weights", weights_.cast<double>()}}};
  if (dense()) saved.parts.push_back(projection_->Save());
  return saved;
}

TermSpace TermSpace::Load(const Parameters& saved) {
  TermSpace space;
  space.logarithmic_ = saved.scalars.at("logarithmic") != 0;
  space.weights_ = saved.matrices.at("weights").cast<float>();
  if (!saved.parts.empty()) space.projection_ = Pca::Load(saved.parts[0]);
  return space;
}

}  // namespace akin
