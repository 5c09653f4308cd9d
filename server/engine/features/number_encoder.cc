#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/random.h"
#include "server/engine/features/encoder.h"
#include "server/engine/features/moments.h"
#include "server/engine/features/row_ranges.h"
#include "server/engine/features/scaled_points.h"

namespace akin {
namespace {

class NumberEncoder final : public Encoder {
 public:
  explicit NumberEncoder(Scaling scaling) : scaling_(std::make_shared<Scaling>(std::move(scaling))) {}

  std::shared_ptr<const Points> Scale(const Selection& cells, bool complete) const {
    return ScaledPoints(cells, scaling_, complete);
  }

  absl::StatusOr<std::shared_ptr<const Points>> Encode(const Selection& cells, Run& /*run*/) const override {
    return Scale(cells, cells.complete());
  }
  Parameters Save() const override { return scaling_->Save(); }
  int dimensions() const override { return scaling_->columns(); }
  bool unit_length() const override { return scaling_->unit_length(); }

 private:
  std::shared_ptr<const Scaling> scaling_;
};

enum class Treatment : std::uint8_t { kAsGiven, kSharedUnit, kStandardized, kMinMax, kUnitLength };

// About `values` values, in whole rows. The seed has no say, so that it cannot change how a column is treated.
Matrix SampleNumbers(const Selection& cells, RowIndex values, RowIndex fewest_rows, RowIndex most_rows) {
  return cells.GatherNumbers(
      Random(0).Sample(cells.rows(), std::clamp(values / cells.width(), fewest_rows, most_rows)));
}

// Whether a few columns would drown the rest, as when one holds metres and another kilometres. Pixels vary
// unequally too, but many of them share the lead.
bool PlainlyInDifferentUnits(const ColumnMoments& moments) {
  std::vector<double> deviations;
  for (const Moments& column : moments.columns) {
    if (column.deviation() > 0) deviations.push_back(column.deviation());
  }
  if (deviations.empty()) return false;
  const Eigen::ArrayXd spreads = Eigen::ArrayXd::Map(deviations.data(), std::ssize(deviations));
  const Eigen::ArrayXd shares = (spreads / spreads.maxCoeff()).square();
  const double leading_columns = shares.sum() * shares.sum() / shares.square().sum();
  std::ranges::sort(deviations);
  constexpr int kNarrowestImage = 64;
  return deviations.back() > 10 * deviations[(deviations.size() - 1) / 4] &&
         (moments.columns.size() < kNarrowestImage || leading_columns < 0.1 * static_cast<double>(spreads.size()));
}

Treatment ChooseTreatment(const Column& column, Scale scale, const ColumnMoments& sampled) {
  if (scale == Scale::kNone) return Treatment::kAsGiven;
  if (scale == Scale::kMinMax) return Treatment::kMinMax;
  if (scale == Scale::kStandard || column.width == 1) return Treatment::kStandardized;
  if (column.type == ColumnType::kEmbedding) return Treatment::kUnitLength;
  return PlainlyInDifferentUnits(sampled) ? Treatment::kStandardized : Treatment::kSharedUnit;
}

// The median, which unlike the mean stays among the rows when one of them is far out. If `only_if_far`, a column
// whose values lie around the origin already is left there.
double ChooseShift(std::vector<double> values, const Moments& all, bool only_if_far) {
  if (values.empty()) return all.lowest();
  const double median = LowerMedian(values);
  if (!only_if_far) return median;
  for (double& value : values) value = std::abs(value - median);
  constexpr double kNearSpreads = 16;
  return std::abs(median) <= kNearSpreads * LowerMedian(values) ? 0 : median;
}

Eigen::RowVectorXd ChooseShifts(const Matrix& sample, const ColumnMoments& moments, bool only_if_far) {
  // Any median will do, and on wide data each costs as much as many rows.
  constexpr RowIndex kWide = 256;
  const RowIndex step = sample.cols() > kWide ? std::max<RowIndex>(1, sample.rows() / 31) : 1;
  const Matrix some = sample(Eigen::seq(0, Eigen::last, step), Eigen::all);
  Eigen::RowVectorXd shifts(sample.cols());
  ForEachBlock(sample.cols(), [&](RowRange parts) {
    for (RowIndex part = parts.first; part < parts.end(); ++part) {
      shifts[part] = ChooseShift(PresentValues(some, part), moments.columns[part], only_if_far);
    }
  });
  return shifts;
}

bool HasNoGaps(const Selection& cells) {
  return cells.complete() || SumBlocks(cells.rows(), [&](RowRange range) {
                               const auto floats = cells.ViewFloats(range);
                               return floats && SurelyComplete(*floats) ? 0 : 1;
                             }) == 0;
}

ColumnMoments MeasureCells(const Selection& cells, const Run& run) {
  return SumBlocks(cells.rows(), [&](RowRange block) {
    ColumnMoments moments(cells.width());
    if (run.stopped()) return moments;
    Matrix rows;
    ForEachStrip(block, cells.width(), [&](RowRange strip) {
      rows.resize(strip.count, cells.width());
      cells.ReadNumbers(strip, rows);
      moments.Add(rows);
    });
    return moments;
  });
}

ColumnMoments MeasureWeightedCells(const Selection& cells, int weight_column, const Run& run) {
  return SumBlocks(cells.rows(), [&](RowRange block) {
    ColumnMoments moments(cells.width());
    if (run.stopped()) return moments;
    ForEachStrip(block, cells.width(), [&](RowRange strip) {
      Matrix rows(strip.count, cells.width());
      Matrix weights(strip.count, 1);
      cells.ReadNumbers(strip, rows);
      cells.table().ReadNumbers(weight_column, strip, weights);
      for (RowIndex row = 0; row < strip.count; ++row) {
        if (weights(row) == 0) continue;
        for (int part = 0; part < cells.width(); ++part) moments.columns[part].Add(rows(row, part), weights(row));
      }
    });
    return moments;
  });
}

// Says so if one value holds most of a column's variance, since scaling then flattens the others.
std::string DescribeFarValue(const Moments& values) {
  constexpr double kFewestValues = 30;
  const double highest = values.lowest() + values.range();
  const double farthest = highest - values.mean() > values.mean() - values.lowest() ? highest : values.lowest();
  const double distance = std::abs(farthest - values.mean());
  if (values.count() < kFewestValues || distance <= values.deviation() * std::sqrt(values.count() / 2)) return "";
  return fmt::format("; the one value {:g} holds most of its variance, so check that cell", farthest);
}

absl::StatusOr<Imputer> FitImputer(const Selection& cells, const ColumnMoments& moments, bool complete,
                                   const FeatureOptions& options, Run& run) {
  // Without gaps, the model serves only rows that come later, and is fitted only where it costs next to nothing.
  constexpr int kWidestIdleModel = 32;
  const bool worthwhile = !complete || (options.scale != Scale::kNone && cells.width() <= kWidestIdleModel);
  if (options.imputation == Imputation::kMean || cells.column(0).type == ColumnType::kEmbedding || !worthwhile) {
    return Imputer(moments.Means());
  }
  Matrix sample = SampleNumbers(cells, complete ? 0 : RowIndex{1} << 18, 512, 4096);
  return Imputer::ByFactorAnalysis(std::move(sample), moments.Means(), run);
}

std::string DescribeTreatment(const Column& column, Treatment treatment, std::span<const Moments> parts,
                              double measured_rows, const Imputer& imputer) {
  double present = 0;
  bool constant = true;
  for (const Moments& part : parts) {
    present += part.count();
    constant = constant && part.range() == 0;
  }
  if (present == 0) return "has no values, so it has no effect";
  constexpr std::string_view kPhrases[] = {"kept in its own units", "not rescaled, as its columns seem to share a unit",
                                           "standardized", "scaled to a range of 1", "scaled to unit length"};
  std::string text(kPhrases[static_cast<int>(treatment)]);
  if (constant && (treatment == Treatment::kStandardized || treatment == Treatment::kMinMax)) {
    text = "constant, so it has no effect";
  }
  if (!constant && treatment == Treatment::kStandardized && parts.size() == 1) text += DescribeFarValue(parts[0]);
  if (column.type == ColumnType::kDate) text = "read as seconds; " + text;
  const auto missing = static_cast<std::int64_t>((measured_rows * column.width) - present);
  if (missing == 0) return text;
  return fmt::format("{}; {} {}", text, Counted(missing, "missing value"),
                     imputer.factors() > 0 ? "imputed by factor analysis" : "filled with the mean");
}

}  // namespace

absl::StatusOr<FittedEncoder> FitNumberEncoder(const Selection& cells, const FeatureOptions& options, Run& run) {
  const Matrix sample = SampleNumbers(cells, 8192, options.scale == Scale::kAuto ? 255 : 31, 1023);
  ColumnMoments moments = ColumnMoments::Of(sample);
  const Treatment treatment = ChooseTreatment(cells.column(0), options.scale, moments);
  const bool rescaled = treatment == Treatment::kStandardized || treatment == Treatment::kMinMax;
  const bool measure_all = rescaled || !HasNoGaps(cells);
  if (measure_all) moments = MeasureCells(cells, run);
  const ColumnMoments spreads =
      rescaled && options.weight_column >= 0 ? MeasureWeightedCells(cells, options.weight_column, run) : moments;
  RETURN_IF_ERROR(run.Check());
  const auto measured_rows = static_cast<double>(measure_all ? cells.rows() : sample.rows());

  bool complete = true;
  Eigen::RowVectorXd shifts = Eigen::RowVectorXd::Zero(cells.width());
  if (treatment != Treatment::kUnitLength) shifts = ChooseShifts(sample, moments, !rescaled);
  Eigen::RowVectorXd scales = Eigen::RowVectorXd::Ones(cells.width());
  for (int part = 0; part < cells.width(); ++part) {
    const Moments& values = moments.columns[part];
    if (!std::isfinite(values.mean()) || !std::isfinite(values.range())) {
      return absl::InvalidArgumentError(fmt::format("Column \"{}\" has values too large to be summed.",
                                                    cells.column(cells.size() > 1 ? part : 0).name));
    }
    complete = complete && values.count() == measured_rows;
    const double spread =
        treatment == Treatment::kMinMax ? spreads.columns[part].range() : spreads.columns[part].deviation();
    if (rescaled) scales[part] = std::isnormal(spread) ? 1 / spread : 0;
  }
  ASSIGN_OR_RETURN(Imputer imputer, FitImputer(cells, moments, complete, options, run));

  FittedEncoder fitted;
  for (int i = 0, first = 0; i < cells.size(); first += cells.column(i++).width) {
    const auto parts = std::span(moments.columns).subspan(first, cells.column(i).width);
    fitted.treatments.push_back(DescribeTreatment(cells.column(i), treatment, parts, measured_rows, imputer));
  }
  auto encoder = std::make_shared<NumberEncoder>(
      Scaling(std::move(imputer), std::move(shifts), std::move(scales), treatment == Treatment::kUnitLength));
  fitted.points = encoder->Scale(cells, complete);
  fitted.encoder = std::move(encoder);
  return fitted;
}

std::shared_ptr<const Encoder> LoadNumberEncoder(const Parameters& saved) {
  return std::make_shared<NumberEncoder>(Scaling::Load(saved));
}

}  // namespace akin
