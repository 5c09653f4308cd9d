#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/engine/features/table.h"

namespace akin {

enum class Scale : std::uint8_t { kAuto, kNone, kStandard, kMinMax };
enum class Imputation : std::uint8_t { kFactorAnalysis, kMean };
enum class TextModel : std::uint8_t { kTfidf, kLearnedEmbeddings, kWordVectors };

struct FeatureOptions {
  Scale scale = Scale::kAuto;
  Imputation imputation = Imputation::kFactorAnalysis;
  // Ends with a PCA to at most this many components; 0 for none.
  int components = 0;

  TextModel text_model = TextModel::kTfidf;
  // The size of the vector of a text, or of a row of sparse counts. With kTfidf, 0 keeps the sparse weights.
  int text_dimensions = 100;
  // The vocabulary is the words that occur in the most rows.
  int max_words = 20000;
  bool english_stop_words = true;
  // More words to leave out.
  std::vector<std::string> stop_words;
  // For kWordVectors: a table with a column of words and a column of vectors.
  std::shared_ptr<const Table> word_vectors;

  // The table's column of row weights, or -1. Numbers are scaled as if each row stood that many times.
  int weight_column = -1;

  std::uint64_t seed = 0;
};

}  // namespace akin
