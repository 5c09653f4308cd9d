#include "server/jobs/methods/automatic.h"

#include <algorithm>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/random.h"
#include "server/engine/ensemble/challenge.h"
#include "server/jobs/methods/kmeans.h"

namespace akin {
namespace {

// About 65 English words. Shorter texts on one topic seldom share a word, and TF-IDF sees nothing else.
constexpr double kShortTextBytes = 400;
constexpr RowIndex kRowsToLearnWords = 500;

double MeanTextBytes(const StoredTable& table, int column) {
  const std::vector<RowIndex> rows = Random(0).Sample(table.rows(), kRowsToLearnWords);
  size_t bytes = 0;
  size_t texts = 0;
  for (const RowIndex row : rows) {
    const size_t size = table.ReadStrings(column, {row, 1}).front().size();
    bytes += size;
    texts += size > 0 ? 1 : 0;
  }
  return texts == 0 ? 0 : static_cast<double>(bytes) / static_cast<double>(texts);
}

}  // namespace

std::optional<std::string> ChooseTextModel(const StoredTable& table, v1::FeatureOptions& features) {
  const bool given = features.text_model() != v1::TEXT_MODEL_UNSPECIFIED || !features.word_vectors().empty() ||
                     features.has_text_dimensions() || !features.codes_of().empty();
  if (given || table.rows() < kRowsToLearnWords) return std::nullopt;
  double longest = 0;
  for (const int column : table.feature_columns()) {
    if (table.columns()[column].type == ColumnType::kText) longest = std::max(longest, MeanTextBytes(table, column));
  }
  if (longest == 0 || longest > kShortTextBytes) return std::nullopt;
  features.set_text_model(v1::TEXT_MODEL_LEARNED);
  return "Word embeddings were learned, since texts as short as these share few words.";
}

absl::StatusOr<Findings> RunAuto(const MethodInput& input, const v1::AutoOptions& /*options*/, Run& run) {
  ASSIGN_OR_RETURN(Findings findings, RunKMeansSearch(input, {}, run));
  if (!input.weights.empty()) {
    findings.report.add_notes("auto chose k-means: the rows have weights, which a neighbor graph would ignore.");
    return findings;
  }
  ASSIGN_OR_RETURN(ChallengeOutcome outcome, ChallengeKMeans(input.points(), findings.clustering,
                                                             {input.data.features->cosine(), input.seed}, run));
  findings.report.add_notes("auto chose " + outcome.reason);
  if (outcome.winner) {
    findings.clustering = *std::move(outcome.winner);
    // A sweep holds solutions of k-means, which this result is not one of.
    findings.report.clear_sweep();
    findings.sweep_models.clear();
  }
  return findings;
}

}  // namespace akin
