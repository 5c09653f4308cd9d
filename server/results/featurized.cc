#include "server/results/featurized.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <string>

#include "proto/status/macros.h"
#include "server/results/coded_features.h"
#include "server/results/stored_result.h"

namespace akin {
namespace {

constexpr int kMaxClusters = 100'000;
constexpr int kMaxDimensions = 4096;
constexpr int kMaxWords = 1'000'000;

absl::Status CheckRange(std::string_view option, int value, int least, int most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("{} is {}; it must be from {} to {}.", option, value, least, most));
}

// Equal for rows whose features have equal values, however they were written.
size_t HashOfRow(const StoredTable& table, std::span<const int> features, RowIndex row) {
  std::string bytes;
  for (const int index : features) {
    const Column& column = table.columns()[index];
    if (column.sparse || column.type == ColumnType::kCategory || column.type == ColumnType::kText) {
      table.AppendOriginal(index, row, bytes);
      bytes += '\0';
    } else {
      Matrix values(1, column.width);
      table.ReadNumbers(index, {row, 1}, values);
      bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
    }
  }
  return std::hash<std::string>()(bytes);
}

// Stops at `enough`, which ordinary data reaches within its first rows.
RowIndex CountDistinctRows(const StoredTable& table, RowIndex enough) {
  const std::vector<int> features = table.feature_columns();
  absl::flat_hash_set<size_t> seen;
  for (RowIndex row = 0; row < table.rows() && std::ssize(seen) < enough; ++row) {
    seen.insert(HashOfRow(table, features, row));
  }
  return std::ssize(seen);
}

// Borrowed steps find their columns by name, and must not pick up a label, an id or an ignored column.
absl::Status CheckInputsAreFeatures(const Features& features, const StoredTable& table) {
  absl::flat_hash_set<std::string> inputs;
  for (const Column& input : features.inputs()) inputs.insert(input.name);
  for (const v1::Column& column : table.dataset().columns()) {
    if (column.role() == v1::COLUMN_ROLE_FEATURE || !inputs.contains(column.name())) continue;
    return absl::InvalidArgumentError(
        fmt::format(R"(--codes-of needs the column "{}", which is not a feature of this dataset. Upload it as one.)",
                    column.name()));
  }
  return absl::OkStatus();
}

Scale ScaleOf(v1::Scale scale) {
  switch (scale) {
    case v1::SCALE_NONE:
      return Scale::kNone;
    case v1::SCALE_STANDARD:
      return Scale::kStandard;
    case v1::SCALE_MINMAX:
      return Scale::kMinMax;
    default:
      return Scale::kAuto;
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<const StoredResult>> OpenNoResult(std::string_view /*name*/) {
  return absl::FailedPreconditionError("No stored result can be read here.");
}

absl::Status CheckClusterable(Tables& datasets, const StoredTable& table, const v1::FeatureOptions& options,
                              int clusters) {
  if (!Scale_IsValid(options.scale()) || !Imputation_IsValid(options.imputation()) ||
      !TextModel_IsValid(options.text_model())) {
    return absl::InvalidArgumentError("features has a scale, imputation or text_model that this server does not know.");
  }
  v1::FeatureOptions others = options;
  others.clear_codes_of();
  if (!options.codes_of().empty() && others.ByteSizeLong() > 0) {
    return absl::InvalidArgumentError("--codes-of brings that result's own features. Drop the other feature options.");
  }
  const FeatureOptions chosen = ToEngine(options);
  RETURN_IF_ERROR(CheckRange("--components", chosen.components, 0, kMaxDimensions));
  RETURN_IF_ERROR(CheckRange("--text-dimensions", chosen.text_dimensions, 0, kMaxDimensions));
  RETURN_IF_ERROR(CheckRange("--max-words", chosen.max_words, 1, kMaxWords));
  if (!options.word_vectors().empty()) RETURN_IF_ERROR(datasets.Open(options.word_vectors()).status());
  if (table.feature_columns().empty()) {
    return absl::InvalidArgumentError("No column of this dataset is a feature. Upload it again with --feature COL.");
  }
  if (clusters != 0) RETURN_IF_ERROR(CheckRange("k", clusters, 1, kMaxClusters));
  if (const RowIndex distinct = CountDistinctRows(table, clusters); distinct < clusters) {
    return absl::InvalidArgumentError(
        fmt::format("k is {}, but the data has only {} distinct row{}. Choose a smaller k.", clusters, distinct,
                    distinct == 1 ? "" : "s"));
  }
  return absl::OkStatus();
}

FeatureOptions ToEngine(const v1::FeatureOptions& options) {
  FeatureOptions engine;
  engine.scale = ScaleOf(options.scale());
  if (options.imputation() == v1::IMPUTATION_MEAN) engine.imputation = Imputation::kMean;
  engine.components = options.components();
  if (options.text_model() == v1::TEXT_MODEL_LEARNED) engine.text_model = TextModel::kLearnedEmbeddings;
  if (options.has_text_dimensions()) engine.text_dimensions = options.text_dimensions();
  if (options.has_max_words()) engine.max_words = options.max_words();
  engine.english_stop_words = !options.keep_english_stop_words();
  engine.stop_words.assign(options.stop_words().begin(), options.stop_words().end());
  return engine;
}

absl::StatusOr<Featurized> Featurize(Tables& datasets, std::shared_ptr<const StoredTable> table,
                                     const v1::FeatureOptions& options, std::uint64_t seed, Run& run,
                                     const ResultOpener& open_result) {
  if (!options.codes_of().empty()) {
    ASSIGN_OR_RETURN(const std::shared_ptr<const StoredResult> source, open_result(options.codes_of()));
    ASSIGN_OR_RETURN(std::shared_ptr<const Features> features, CodesAsFeatures(*source));
    RETURN_IF_ERROR(CheckInputsAreFeatures(*features, *table));
    return Refeaturize(std::move(table), options, std::move(features), run);
  }
  FeatureOptions engine = ToEngine(options);
  engine.seed = seed;
  engine.weight_column = table->weight_column().value_or(-1);
  if (!options.word_vectors().empty()) {
    engine.text_model = TextModel::kWordVectors;
    ASSIGN_OR_RETURN(engine.word_vectors, datasets.Open(options.word_vectors()));
  }
  ASSIGN_OR_RETURN(FittedFeatures fitted, FitFeatures(table, table->feature_columns(), engine, run));
  return Featurized{std::move(table), options, std::move(fitted.features), std::move(fitted.points)};
}

absl::StatusOr<Featurized> Refeaturize(std::shared_ptr<const StoredTable> table, const v1::FeatureOptions& options,
                                       std::shared_ptr<const Features> features, Run& run) {
  ASSIGN_OR_RETURN(std::shared_ptr<const Points> points, features->Transform(table, run));
  return Featurized{std::move(table), options, std::move(features), std::move(points)};
}

absl::StatusOr<Featurized> Refeaturize(const StoredResult& result, Run& run) {
  RETURN_IF_ERROR(result.predictor().status());
  return Refeaturize(result.table(), result.details().feature_options(), result.predictor()->features, run);
}

google::protobuf::RepeatedPtrField<v1::ColumnTreatment> Treatments(const Featurized& data) {
  // With very many columns, the sentences alone would pass the limit on a message.
  constexpr int kMaxTreatments = 1000;
  google::protobuf::RepeatedPtrField<v1::ColumnTreatment> treatments;
  const std::span<const ColumnNote> notes = data.features->notes();
  for (const v1::Column& column : data.table->dataset().columns()) {
    if (treatments.size() == kMaxTreatments) break;
    v1::ColumnTreatment& treatment = *treatments.Add();
    treatment.set_column(column.name());
    if (const auto note = std::ranges::find(notes, column.name(), &ColumnNote::column); note != notes.end()) {
      treatment.set_treatment(note->treatment);
    } else if (column.role() == v1::COLUMN_ROLE_LABEL) {
      treatment.set_treatment("the label: used for scoring only");
    } else if (column.role() == v1::COLUMN_ROLE_WEIGHT) {
      treatment.set_treatment("the rows' weights");
    } else {
      treatment.set_treatment(column.role() == v1::COLUMN_ROLE_ID ? "the id: not a feature" : "not a feature");
    }
  }
  return treatments;
}

}  // namespace akin
