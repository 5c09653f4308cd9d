#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/engine/core/run.h"
#include "server/engine/features/vocabulary.h"

namespace akin {

// Cells as sequences of numbered terms.
struct Corpus {
  std::vector<std::int64_t> starts = {0};  // Row i is the tokens from starts[i] up to starts[i + 1].
  std::vector<std::int32_t> tokens;
  std::vector<std::string> terms;

  RowIndex rows() const { return std::ssize(starts) - 1; }
  std::span<const std::int32_t> Row(RowIndex row) const {
    return std::span(tokens).subspan(starts[row], starts[row + 1] - starts[row]);
  }
};

using CellReader = absl::FunctionRef<std::vector<std::string>(RowRange)>;

// The words of each cell, less the stop words. If `run` is stopped, rows are missing.
Corpus ReadWords(RowIndex rows, CellReader read, const Vocabulary& stop_words, const Run& run);
// Each cell as one term, or none if it is empty.
Corpus ReadCategories(RowIndex rows, CellReader read, const Run& run);

// For each term, the number of rows that have it.
std::vector<RowIndex> RowsPerTerm(const Corpus& corpus);
// The indexes of the `most` largest counts that are at least `fewest`, ascending. Earlier ones win ties.
std::vector<int> MostFrequent(std::span<const RowIndex> counts, RowIndex fewest, int most);
// Drops all terms but these, and numbers them in this order.
void KeepTerms(std::span<const int> kept, Corpus& corpus);

// How often each term occurs in each row.
SparseRows CountTerms(const Corpus& corpus);
// The same for the words of `vocabulary` in `texts`.
SparseRows CountWords(std::span<const std::string> texts, const Vocabulary& vocabulary);

}  // namespace akin
