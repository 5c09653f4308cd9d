#include "server/engine/features/word_vectors.h"

#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/random.h"
#include "server/engine/features/pca.h"
#include "server/engine/features/selection.h"
#include "server/engine/features/sparse.h"
#include "server/engine/features/words.h"

namespace akin {
namespace {

constexpr int kWindow = 10;  // Words on each side.
constexpr std::int64_t kMostLearnedTokens = 2000000;

// The tokens of a sample of rows end to end, with a window of -1 before and after each row.
std::vector<std::int32_t> SampleTokens(const Corpus& corpus, std::uint64_t seed) {
  const double share = static_cast<double>(kMostLearnedTokens) / static_cast<double>(corpus.tokens.size() + 1);
  const auto rows = static_cast<RowIndex>(std::ceil(std::min(share, 1.0) * static_cast<double>(corpus.rows())));
  std::vector<std::int32_t> tokens(kWindow, -1);
  for (const RowIndex row : Random(seed).Sample(corpus.rows(), rows)) {
    if (corpus.Row(row).empty()) continue;
    tokens.insert(tokens.end(), corpus.Row(row).begin(), corpus.Row(row).end());
    tokens.insert(tokens.end(), kWindow, -1);
  }
  return tokens;
}

// How often each term is within a window of each other. A term counts as its own neighbor, so that one which always
// stands alone still has a vector.
SparseRows CountNeighbors(std::span<const std::int32_t> tokens, int terms) {
  std::vector<std::vector<std::int64_t>> places(terms);
  for (std::int64_t place = 0; place < std::ssize(tokens); ++place) {
    if (tokens[place] >= 0) places[tokens[place]].push_back(place);
  }
  return JoinBlocks(terms, [&](RowRange range) {
    SparseRows rows;
    std::vector<float> counts(terms);
    for (RowIndex term = range.first; term < range.end(); ++term) {
      for (const std::int64_t place : places[term]) {
        for (const std::int32_t neighbor : tokens.subspan(place - kWindow, (2 * kWindow) + 1)) {
          if (neighbor >= 0 && counts[neighbor]++ == 0) rows.columns.push_back(neighbor);
        }
      }
      const auto neighbors = std::span(rows.columns).subspan(rows.starts.back());
      std::ranges::sort(neighbors);
      for (const std::int32_t neighbor : neighbors) rows.values.push_back(std::exchange(counts[neighbor], 0));
      rows.starts.push_back(std::ssize(rows.values));
    }
    return rows;
  });
}

// Raising the neighbors' frequencies to the power 3/4 keeps rare ones from standing out by chance.
void ToPositiveMutualInformation(SparseRows& counts) {
  Eigen::ArrayXd totals(counts.rows());
  for (RowIndex term = 0; term < counts.rows(); ++term) {
    const std::int64_t first = counts.starts[term];
    totals[term] = Eigen::ArrayXf::Map(counts.values.data() + first, counts.starts[term + 1] - first).sum();
  }
  const Eigen::ArrayXd chances = totals.pow(0.75) / totals.pow(0.75).sum();
  for (RowIndex term = 0; term < counts.rows(); ++term) {
    for (std::int64_t entry = counts.starts[term]; entry < counts.starts[term + 1]; ++entry) {
      const auto expected = static_cast<float>(totals[term] * chances[counts.columns[entry]]);
      counts.values[entry] = std::max(0.0F, std::log(counts.values[entry] / expected));
    }
  }
}

bool IsOneWord(std::string_view folded) {
  bool whole = false;
  ForEachWord(folded, [&](std::string_view word) { whole = word == folded; });
  return whole;
}

// The table's words in its own order, folded, and the first row that has each.
struct ListedWords {
  Vocabulary words;
  std::vector<RowIndex> rows;
};

// Lists the words of the corpus, and while there is room, those that could be words of another text.
absl::StatusOr<ListedWords> ListWords(const Selection& cells, const Vocabulary& corpus_words,
                                      const FeatureOptions& options, Run& run) {
  const Vocabulary stop_words = StopWords(options);
  ListedWords listed;
  for (std::int64_t block = 0; block < BlockCount(cells.rows()); ++block) {
    RETURN_IF_ERROR(run.Check());
    RowRange range = BlockRange(block, cells.rows());
    for (const std::string& cell : cells.ReadStrings(range)) {
      const RowIndex row = range.first++;
      const std::string word = FoldCase(cell);
      const bool wanted = corpus_words.Find(word) >= 0 ||
                          (listed.words.size() < options.max_words && IsOneWord(word) && stop_words.Find(word) < 0);
      if (wanted && listed.words.Add(word) == std::ssize(listed.rows)) listed.rows.push_back(row);
    }
  }
  return listed;
}

}  // namespace

absl::StatusOr<FloatMatrix> LearnWordVectors(const Corpus& corpus, const FeatureOptions& options, Run& run) {
  const auto terms = static_cast<int>(corpus.terms.size());
  SparseRows neighbors = CountNeighbors(SampleTokens(corpus, options.seed), terms);
  ToPositiveMutualInformation(neighbors);
  const SparsePoints information(std::move(neighbors), terms);
  const PcaOptions svd{
      .components = options.text_dimensions, .center = false, .power_iterations = 2, .seed = options.seed};
  ASSIGN_OR_RETURN(const Pca pca, FitPca(information, svd, run));
  return Project(information, pca, run);
}

absl::StatusOr<FloatMatrix> LookUpWordVectors(Corpus& corpus, const FeatureOptions& options, Run& run) {
  const std::span<const Column> columns = options.word_vectors->columns();
  const auto words = std::ranges::find_if_not(columns, HoldsNumbers);
  std::vector<int> numbers;
  for (int column = 0; column < std::ssize(columns); ++column) {
    if (HoldsNumbers(columns[column])) numbers.push_back(column);
  }
  if (words == columns.end() || numbers.empty()) {
    return absl::InvalidArgumentError("The word vectors need a column of words and a column of vectors.");
  }
  const Selection word_cells(options.word_vectors, {static_cast<int>(words - columns.begin())});
  ASSIGN_OR_RETURN(const ListedWords listed, ListWords(word_cells, Vocabulary(corpus.terms), options, run));

  std::vector<RowIndex> rows_per_term = RowsPerTerm(corpus);
  for (int term = 0; term < std::ssize(corpus.terms); ++term) {
    if (listed.words.Find(corpus.terms[term]) < 0) rows_per_term[term] = 0;
  }
  KeepTerms(MostFrequent(rows_per_term, 1, options.max_words), corpus);
  if (corpus.terms.empty()) return absl::InvalidArgumentError("The word vectors have none of the words of the text.");
  Vocabulary terms(corpus.terms);
  for (const std::string& word : listed.words.terms()) {
    if (terms.size() < options.max_words) terms.Add(word);
  }
  corpus.terms = terms.terms();

  std::vector<RowIndex> rows;
  rows.reserve(corpus.terms.size());
  for (const std::string& term : corpus.terms) rows.push_back(listed.rows[listed.words.Find(term)]);
  FloatMatrix vectors = Selection(options.word_vectors, numbers).GatherNumbers(rows).cast<float>();
  if (!vectors.allFinite())
    return absl::InvalidArgumentError("A word vector has a value that is missing or too large.");
  return vectors;
}

}  // namespace akin
