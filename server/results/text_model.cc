#include "server/results/text_model.h"

#include <algorithm>

#include "server/engine/core/random.h"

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

}  // namespace akin
