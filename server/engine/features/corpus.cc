#include "server/engine/features/corpus.h"

#include <algorithm>
#include <utility>

#include "server/engine/core/parallel.h"
#include "server/engine/features/sparse.h"
#include "server/engine/features/words.h"

namespace akin {
namespace {

// Each thread numbers the terms of its own stretch of rows. Joining them in order gives the numbers that one thread
// would, however many there are.
template <typename Split>
Corpus ReadTerms(RowIndex rows, CellReader read, const Split& split, const Run& run) {
  const std::int64_t blocks = BlockCount(rows);
  const std::int64_t count = std::clamp<std::int64_t>(blocks, 1, AvailableThreads());
  std::vector<std::pair<Corpus, Vocabulary>> stretches(count);
  ParallelFor(count, [&](std::int64_t i) {
    Corpus stretch;
    Vocabulary terms;
    for (std::int64_t block = blocks * i / count; block < blocks * (i + 1) / count && !run.stopped(); ++block) {
      for (const std::string& cell : read(BlockRange(block, rows))) {
        split(cell, [&](std::string_view term) { stretch.tokens.push_back(terms.Add(term)); });
        stretch.starts.push_back(std::ssize(stretch.tokens));
      }
    }
    stretches[i] = {std::move(stretch), std::move(terms)};
  });
  auto [corpus, all_terms] = std::move(stretches[0]);
  for (const auto& [stretch, terms] : std::span(stretches).subspan(1)) {
    std::vector<std::int32_t> numbers;
    for (const std::string& term : terms.terms()) numbers.push_back(all_terms.Add(term));
    for (const std::int64_t end : std::span(stretch.starts).subspan(1))
      corpus.starts.push_back(std::ssize(corpus.tokens) + end);
    for (const std::int32_t token : stretch.tokens) corpus.tokens.push_back(numbers[token]);
  }
  return {std::move(corpus.starts), std::move(corpus.tokens), std::move(all_terms).terms()};
}

// Appends a row that counts `tokens`, which it sorts.
void AppendCounts(std::vector<std::int32_t>& tokens, SparseRows& counts) {
  std::ranges::sort(tokens);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (i > 0 && tokens[i] == tokens[i - 1]) {
      counts.values.back() += 1;
    } else {
      counts.columns.push_back(tokens[i]);
      counts.values.push_back(1);
    }
  }
  counts.starts.push_back(std::ssize(counts.values));
}

}  // namespace

Corpus ReadWords(RowIndex rows, CellReader read, const Vocabulary& stop_words, const Run& run) {
  Corpus corpus = ReadTerms(rows, read, ForEachWord, run);
  std::vector<int> kept;
  for (int term = 0; term < std::ssize(corpus.terms); ++term) {
    if (stop_words.Find(corpus.terms[term]) < 0) kept.push_back(term);
  }
  KeepTerms(kept, corpus);
  return corpus;
}

Corpus ReadCategories(RowIndex rows, CellReader read, const Run& run) {
  const auto whole = [](std::string_view cell, const auto& add) {
    if (!cell.empty()) add(cell);
  };
  return ReadTerms(rows, read, whole, run);
}

std::vector<RowIndex> RowsPerTerm(const Corpus& corpus) {
  std::vector<RowIndex> counts(corpus.terms.size());
  std::vector<RowIndex> last_row(corpus.terms.size(), -1);
  for (RowIndex row = 0; row < corpus.rows(); ++row) {
    for (const std::int32_t token : corpus.Row(row))
      counts[token] += std::exchange(last_row[token], row) != row ? 1 : 0;
  }
  return counts;
}

std::vector<int> MostFrequent(std::span<const RowIndex> counts, RowIndex fewest, int most) {
  std::vector<int> kept;
  for (int i = 0; i < std::ssize(counts); ++i) {
    if (counts[i] >= fewest) kept.push_back(i);
  }
  if (std::ssize(kept) <= most) return kept;
  std::ranges::nth_element(kept, kept.begin() + most, {}, [&](int i) { return std::pair(-counts[i], i); });
  kept.resize(most);
  std::ranges::sort(kept);
  return kept;
}

void KeepTerms(std::span<const int> kept, Corpus& corpus) {
  std::vector<std::int32_t> numbers(corpus.terms.size(), -1);
  std::vector<std::string> terms;
  for (const int term : kept) {
    numbers[term] = static_cast<std::int32_t>(terms.size());
    terms.push_back(std::move(corpus.terms[term]));
  }
  corpus.terms = std::move(terms);
  std::int64_t read = 0;
  std::int64_t written = 0;
  for (std::int64_t& end : corpus.starts) {
    for (; read < end; ++read) {
      corpus.tokens[written] = numbers[corpus.tokens[read]];
      written += corpus.tokens[written] >= 0 ? 1 : 0;
    }
    end = written;
  }
  corpus.tokens.resize(written);
}

SparseRows CountTerms(const Corpus& corpus) {
  const auto terms = static_cast<int>(corpus.terms.size());
  return JoinBlocks(corpus.rows(), [&](RowRange range) {
    const std::int64_t tokens = corpus.starts[range.end()] - corpus.starts[range.first];
    SparseRows counts{.columns = std::vector<std::int32_t>(tokens), .values = std::vector<float>(tokens)};
    std::vector<std::int32_t> seen(terms);
    for (RowIndex row = range.first; row < range.end(); ++row) {
      std::int64_t end = counts.starts.back();
      for (const std::int32_t token : corpus.Row(row)) {
        counts.columns[end] = token;
        end += seen[token]++ == 0 ? 1 : 0;
      }
      for (std::int64_t entry = counts.starts.back(); entry < end; ++entry) {
        counts.values[entry] = static_cast<float>(std::exchange(seen[counts.columns[entry]], 0));
      }
      counts.starts.push_back(end);
    }
    // Transposing twice sorts every row's columns in linear time.
    return Transpose(SparseView::Of(Transpose(SparseView::Of(counts), terms)), static_cast<int>(range.count));
  });
}

SparseRows CountWords(std::span<const std::string> texts, const Vocabulary& vocabulary) {
  SparseRows counts;
  std::vector<std::int32_t> tokens;
  for (const std::string& text : texts) {
    tokens.clear();
    ForEachWord(text, [&](std::string_view word) {
      if (const int token = vocabulary.Find(word); token >= 0) tokens.push_back(token);
    });
    AppendCounts(tokens, counts);
  }
  return counts;
}

}  // namespace akin
