#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/features/corpus.h"
#include "server/engine/features/encoder.h"

namespace akin {
namespace {

constexpr std::int8_t kUnknownCategory = -1;
constexpr std::int8_t kMissingCategory = -2;

// A known category is `height` on its own axis. An unknown one is the origin, equally far from them all, and a
// missing one is the mean of the rows that have one.
class OneHotPoints final : public Points {
 public:
  OneHotPoints(std::vector<std::int8_t> codes, double height, Eigen::RowVectorXd mean)
      : codes_(std::move(codes)), height_(height), mean_(std::move(mean)) {}

  RowIndex rows() const override { return std::ssize(codes_); }
  int columns() const override { return static_cast<int>(mean_.size()); }

  MatrixView Read(RowRange range, Matrix& scratch) const override {
    scratch.setZero(range.count, columns());
    for (RowIndex row = 0; row < range.count; ++row) {
      const std::int8_t code = codes_[range.first + row];
      if (code >= 0) scratch(row, code) = height_;
      if (code == kMissingCategory) scratch.row(row) = mean_;
    }
    return {scratch.data(), scratch.rows(), scratch.cols()};
  }

 private:
  std::vector<std::int8_t> codes_;
  double height_;
  Eigen::RowVectorXd mean_;
};

class CategoryEncoder final : public Encoder {
 public:
  CategoryEncoder(std::span<const std::string> categories, double height, Eigen::RowVectorXd mean)
      : categories_(categories), height_(height), mean_(std::move(mean)) {}

  std::shared_ptr<const Points> OneHot(std::vector<std::int8_t> codes) const {
    return std::make_shared<OneHotPoints>(std::move(codes), height_, mean_);
  }

  absl::StatusOr<std::shared_ptr<const Points>> Encode(const Selection& cells, Run& /*run*/) const override {
    std::vector<std::int8_t> codes(cells.rows());
    ForEachBlock(cells.rows(), [&](RowRange range) {
      for (const std::string& cell : cells.ReadStrings(range)) {
        codes[range.first++] = cell.empty() ? kMissingCategory : static_cast<std::int8_t>(categories_.Find(cell));
      }
    });
    return OneHot(std::move(codes));
  }

  Parameters Save() const override {
    return {.kind = "categories",
            .scalars = {{"height", height_}},
            .matrices = {{"mean", mean_}},
            .strings = {{"categories", categories_.terms()}}};
  }
  int dimensions() const override { return categories_.size(); }
  void AppendNames(std::span<const Column> inputs, std::vector<std::string>& names) const override {
    for (const std::string& category : categories_.terms()) names.push_back(inputs[0].name + "=" + category);
  }

 private:
  Vocabulary categories_;
  double height_;
  Eigen::RowVectorXd mean_;
};

}  // namespace

absl::StatusOr<FittedEncoder> FitCategoryEncoder(const Selection& cells, const FeatureOptions& options, Run& run) {
  const Corpus corpus = ReadCategories(cells.rows(), [&](RowRange range) { return cells.ReadStrings(range); }, run);
  RETURN_IF_ERROR(run.Check());
  if (corpus.terms.empty()) return FittedEncoder{.treatments = {"left out, as it has no values"}};
  const std::vector<RowIndex> counts = RowsPerTerm(corpus);
  const std::vector<int> kept = MostFrequent(counts, std::ssize(counts) > kMostCategories ? 2 : 1, kMostCategories);
  if (kept.empty()) return FittedEncoder{.treatments = {"left out, as no value occurs twice"}};

  // Two different categories are as far apart as two typical values of a standardized column, or as the two ends of
  // a range of 1.
  const double height = options.scale == Scale::kMinMax ? std::numbers::sqrt2 / 2 : 1;
  std::vector<std::string> categories;
  Eigen::RowVectorXd mean(kept.size());
  std::vector<std::int8_t> code_of_term(counts.size(), kUnknownCategory);
  for (int code = 0; code < std::ssize(kept); ++code) {
    categories.push_back(corpus.terms[kept[code]]);
    mean[code] = height * static_cast<double>(counts[kept[code]]) / static_cast<double>(corpus.tokens.size());
    code_of_term[kept[code]] = static_cast<std::int8_t>(code);
  }
  std::vector<std::int8_t> codes(cells.rows(), kMissingCategory);
  for (RowIndex row = 0; row < cells.rows(); ++row) {
    for (const std::int32_t term : corpus.Row(row)) codes[row] = code_of_term[term];
  }

  std::string treatment = kept.size() == counts.size()
                              ? fmt::format("one-hot over {}", Counted(std::ssize(kept), "value"))
                              : fmt::format("one-hot over the {} commonest of {} values", kept.size(), counts.size());
  if (const RowIndex missing = cells.rows() - std::ssize(corpus.tokens); missing > 0) {
    treatment += fmt::format("; {} filled with the values' shares", Counted(missing, "missing value"));
  }
  const auto encoder = std::make_shared<CategoryEncoder>(categories, height, std::move(mean));
  return FittedEncoder{encoder, encoder->OneHot(std::move(codes)), {std::move(treatment)}};
}

std::shared_ptr<const Encoder> LoadCategoryEncoder(const Parameters& saved) {
  return std::make_shared<CategoryEncoder>(saved.strings.at("categories"), saved.scalars.at("height"),
                                           saved.matrices.at("mean"));
}

}  // namespace akin
