#include "server/engine/features/features.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/features/joined_points.h"
#include "server/engine/features/pipeline.h"

namespace akin {
namespace {

constexpr int kMostTextDimensions = 2000;

absl::Status CheckOptions(const FeatureOptions& options) {
  if (options.components < 0) return absl::InvalidArgumentError("The number of PCA components cannot be negative.");
  if (options.max_words < 1) return absl::InvalidArgumentError("The vocabulary needs room for at least one word.");
  const int fewest = options.text_model == TextModel::kLearnedEmbeddings ? 1 : 0;
  if (options.text_dimensions < fewest || options.text_dimensions > kMostTextDimensions) {
    return absl::InvalidArgumentError(fmt::format("Text dimensions must be from {} to {}, not {}.", fewest,
                                                  kMostTextDimensions, options.text_dimensions));
  }
  if (options.text_model == TextModel::kWordVectors && !options.word_vectors) {
    return absl::InvalidArgumentError("This text model needs word vectors, and none were given.");
  }
  return absl::OkStatus();
}

// The columns that one encoder takes, and what came of fitting it.
struct Group {
  std::vector<int> columns;
  FittedEncoder fitted;
  double weight = 1;
};

// Single numbers and dates form one group, so that each can fill the others' gaps. Any other column is its own.
std::vector<Group> GroupColumns(const Table& table, std::span<const int> columns) {
  std::vector<Group> groups;
  int numbers = -1;
  for (const int index : columns) {
    const Column& column = table.columns()[index];
    const bool single_number = HoldsNumbers(column) && column.width == 1;
    if (single_number && numbers >= 0) {
      groups[numbers].columns.push_back(index);
      continue;
    }
    if (single_number) numbers = static_cast<int>(groups.size());
    groups.push_back({.columns = {index}});
  }
  return groups;
}

absl::StatusOr<FittedEncoder> FitEncoder(const Selection& cells, const FeatureOptions& options, Run& run) {
  const Column& column = cells.column(0);
  if (HoldsCounts(column))
    return (options.scale == Scale::kAuto ? FitCountEncoder : FitSparseEncoder)(cells, options, run);
  if (HoldsNumbers(column)) return FitNumberEncoder(cells, options, run);
  if (column.type == ColumnType::kCategory) return FitCategoryEncoder(cells, options, run);
  if (column.type == ColumnType::kText) return FitTextEncoder(cells, options, run);
  return FittedEncoder{
      .treatments = {column.type == ColumnType::kId ? "left out, as it is an id" : "left out, as it links to images"}};
}

// As in multiple factor analysis, the strongest direction of each text, embedding and matrix gets the variance of the
// single columns' strongest. By total variance, one noisy number would drown topics that spread over many directions.
absl::Status BalanceGroups(const Table& table, const FeatureOptions& options, std::vector<Group>& groups, Run& run) {
  constexpr RowIndex kSampleRows = 5000;
  constexpr double kRoundingVariance = 1e-12;
  const auto stands_alone = [&](const Group& group) {
    return group.fitted.encoder->unit_length() ||
           (options.scale == Scale::kAuto && table.columns()[group.columns[0]].width > 1);
  };
  if (options.scale == Scale::kNone || groups.size() < 2 || std::ranges::none_of(groups, stands_alone)) {
    return absl::OkStatus();
  }
  std::vector<double> variances;
  double shared = 0;
  for (const Group& group : groups) {
    ASSIGN_OR_RETURN(const Pca pca, FitPca(*group.fitted.points,
                                           {.components = 1, .sample_rows = kSampleRows, .seed = options.seed}, run));
    variances.push_back(pca.variances[0]);
    if (!stands_alone(group)) shared = std::max(shared, variances.back());
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (!stands_alone(groups[i]) || !(variances[i] > kRoundingVariance)) continue;
    groups[i].weight = std::sqrt((shared > kRoundingVariance ? shared : 1) / variances[i]);
    groups[i].fitted.treatments[0] += "; weighted to count as much as the other columns";
  }
  return absl::OkStatus();
}

std::vector<ColumnNote> ListNotes(const Table& table, const std::map<int, std::string>& treatments) {
  std::vector<ColumnNote> notes;
  notes.reserve(treatments.size());
  for (const auto& [column, treatment] : treatments) notes.push_back({table.columns()[column].name, treatment});
  return notes;
}

void CollectTreatments(std::span<const Group> groups, std::map<int, std::string>& treatments) {
  for (const Group& group : groups) {
    for (std::size_t i = 0; i < group.columns.size(); ++i) treatments[group.columns[i]] = group.fitted.treatments[i];
  }
}

absl::Status NothingToCluster(std::span<const ColumnNote> notes) {
  const std::string example =
      notes.empty() ? "" : fmt::format(" Column \"{}\" is {}.", notes[0].column, notes[0].treatment);
  return absl::InvalidArgumentError("No column can serve as a feature." + example);
}

}  // namespace

absl::StatusOr<FittedFeatures> FitFeatures(const std::shared_ptr<const Table>& table, std::span<const int> columns,
                                           const FeatureOptions& options, Run& run) {
  RETURN_IF_ERROR(CheckOptions(options));
  if (table->rows() == 0) return absl::InvalidArgumentError("The table has no rows.");
  std::vector<Group> groups = GroupColumns(*table, columns);
  for (int i = 0; i < std::ssize(groups); ++i) {
    RETURN_IF_ERROR(run.Checkpoint("Preparing features", i, std::ssize(groups)));
    ASSIGN_OR_RETURN(groups[i].fitted, FitEncoder({table, groups[i].columns}, options, run));
  }
  std::map<int, std::string> treatments;
  CollectTreatments(groups, treatments);
  std::erase_if(groups, [](const Group& group) { return group.fitted.encoder == nullptr; });
  if (groups.empty()) return NothingToCluster(ListNotes(*table, treatments));
  RETURN_IF_ERROR(BalanceGroups(*table, options, groups, run));
  CollectTreatments(groups, treatments);

  std::map<int, int> input_of_column;
  for (const Group& group : groups) {
    for (const int column : group.columns) input_of_column[column] = 0;
  }
  std::vector<Column> inputs;
  for (auto& [column, input] : input_of_column) {
    input = static_cast<int>(inputs.size());
    inputs.push_back(table->columns()[column]);
  }
  std::vector<Pipeline::Block> blocks;
  std::vector<WeightedPoints> parts;
  for (const Group& group : groups) {
    blocks.push_back({.encoder = group.fitted.encoder, .weight = group.weight});
    for (const int column : group.columns) blocks.back().inputs.push_back(input_of_column[column]);
    parts.push_back({group.fitted.points, group.weight});
  }
  std::shared_ptr<const Points> points = JoinPoints(std::move(parts));

  std::optional<Pca> pca;
  if (options.components > 0) {
    ASSIGN_OR_RETURN(pca, FitPca(*points, {.components = options.components, .seed = options.seed}, run));
    for (const auto& [column, input] : input_of_column) {
      treatments[column] += "; then PCA to " + Counted(pca->components(), "component");
    }
  }
  auto pipeline =
      std::make_shared<Pipeline>(std::move(inputs), ListNotes(*table, treatments), std::move(blocks), std::move(pca));
  ASSIGN_OR_RETURN(points, pipeline->Reduce(std::move(points), run));
  return FittedFeatures{std::move(pipeline), std::move(points)};
}

}  // namespace akin
