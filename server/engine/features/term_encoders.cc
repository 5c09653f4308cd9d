#include <fmt/format.h>

#include <utility>

#include "proto/status/macros.h"
#include "server/engine/features/corpus.h"
#include "server/engine/features/encoder.h"
#include "server/engine/features/sparse.h"
#include "server/engine/features/term_space.h"
#include "server/engine/features/word_vectors.h"
#include "server/engine/features/words.h"

namespace akin {
namespace {

// What texts and sparse counts share once their terms are counted.
class TermEncoder : public Encoder {
 public:
  explicit TermEncoder(TermSpace space) : space_(std::move(space)) {}

  absl::StatusOr<std::shared_ptr<const Points>> Encode(const Selection& cells, Run& run) const final {
    SparseRows counts =
        JoinBlocks(cells.rows(), [&](RowRange range) { return run.stopped() ? SparseRows() : Count(cells, range); });
    RETURN_IF_ERROR(run.Check());
    return space_.Encode(std::move(counts), run);
  }
  int dimensions() const final { return space_.dimensions(); }
  bool unit_length() const final { return true; }
  void AppendNames(std::span<const Column> inputs, std::vector<std::string>& names) const final {
    for (int i = 0; i < dimensions(); ++i) {
      names.push_back(space_.dense() ? fmt::format("{}[{}]", inputs[0].name, i) : TermName(inputs[0], i));
    }
  }

 protected:
  const TermSpace& space() const { return space_; }

 private:
  virtual SparseRows Count(const Selection& cells, RowRange range) const = 0;
  virtual std::string TermName(const Column& input, int term) const = 0;

  TermSpace space_;
};

class TextEncoder final : public TermEncoder {
 public:
  TextEncoder(TermSpace space, std::span<const std::string> words) : TermEncoder(std::move(space)), words_(words) {}

  Parameters Save() const override {
    return {.kind = "text", .strings = {{"words", words_.terms()}}, .parts = {space().Save()}};
  }

 private:
  SparseRows Count(const Selection& cells, RowRange range) const override {
    return CountWords(cells.ReadStrings(range), words_);
  }
  std::string TermName(const Column& input, int term) const override { return input.name + "=" + words_.terms()[term]; }

  Vocabulary words_;
};

// Keeps the columns `kept`, which ascend, and numbers them from 0.
class ColumnFilter {
 public:
  explicit ColumnFilter(std::vector<int> kept) : kept_(std::move(kept)) {
    for (const int column : kept_) numbers_.emplace(column, numbers_.size());
  }

  const std::vector<int>& kept() const { return kept_; }
  SparseRows Apply(SparseView rows) const {
    return RenumberColumns(rows, [&](int column) {
      const auto found = numbers_.find(column);
      return found == numbers_.end() ? -1 : found->second;
    });
  }

 private:
  std::vector<int> kept_;
  absl::flat_hash_map<int, int> numbers_;
};

class CountEncoder final : public TermEncoder {
 public:
  CountEncoder(TermSpace space, ColumnFilter filter) : TermEncoder(std::move(space)), filter_(std::move(filter)) {}

  Parameters Save() const override {
    const auto kept = Eigen::RowVectorXi::Map(filter_.kept().data(), std::ssize(filter_.kept()));
    return {.kind = "counts", .matrices = {{"kept", kept.cast<double>()}}, .parts = {space().Save()}};
  }

 private:
  SparseRows Count(const Selection& cells, RowRange range) const override {
    return filter_.Apply(SparseView::Of(cells.ReadSparse(range)));
  }
  std::string TermName(const Column& input, int term) const override { return PartName(input, filter_.kept()[term]); }

  ColumnFilter filter_;
};

std::string DescribeEmptyRows(const SparseRows& counts, std::string_view term) {
  RowIndex empty = 0;
  for (RowIndex row = 0; row < counts.rows(); ++row) empty += counts.starts[row] == counts.starts[row + 1] ? 1 : 0;
  return empty == 0 ? "" : fmt::format("; {} with none of these {}s", Counted(empty, "row"), term);
}

}  // namespace

absl::StatusOr<FittedEncoder> FitTextEncoder(const Selection& cells, const FeatureOptions& options, Run& run) {
  Corpus corpus =
      ReadWords(cells.rows(), [&](RowRange range) { return cells.ReadStrings(range); }, StopWords(options), run);
  RETURN_IF_ERROR(run.Check());
  if (corpus.terms.empty()) return FittedEncoder{.treatments = {"left out, as it has no words but stop words"}};

  FloatMatrix vectors;
  if (options.text_model == TextModel::kWordVectors) {
    ASSIGN_OR_RETURN(vectors, LookUpWordVectors(corpus, options, run));
  } else {
    KeepTerms(UsefulTerms(RowsPerTerm(corpus), options.max_words), corpus);
  }
  if (options.text_model == TextModel::kLearnedEmbeddings) {
    ASSIGN_OR_RETURN(vectors, LearnWordVectors(corpus, options, run));
  }
  const auto words = static_cast<int>(corpus.terms.size());
  const bool by_tfidf = options.text_model == TextModel::kTfidf;
  SparseRows counts = CountTerms(corpus);
  const std::string empty_rows = DescribeEmptyRows(counts, "word");

  FittedEncoder fitted;
  ASSIGN_OR_RETURN(TermSpace space,
                   by_tfidf ? TermSpace::ByTfidf(std::move(counts), words, options, run, fitted.points)
                            : TermSpace::ByVectors(std::move(counts), std::move(vectors), run, fitted.points));
  const std::string treatment = by_tfidf
                                    ? space.DescribeTfidf("word")
                                    : fmt::format("the weighted mean of {} vectors for {}, in {}",
                                                  options.text_model == TextModel::kWordVectors ? "given" : "learned",
                                                  Counted(words, "word"), Counted(space.dimensions(), "dimension"));
  fitted.treatments = {treatment + empty_rows};
  fitted.encoder = std::make_shared<TextEncoder>(std::move(space), corpus.terms);
  return fitted;
}

std::shared_ptr<const Encoder> LoadTextEncoder(const Parameters& saved) {
  return std::make_shared<TextEncoder>(TermSpace::Load(saved.parts.at(0)), saved.strings.at("words"));
}

absl::StatusOr<FittedEncoder> FitCountEncoder(const Selection& cells, const FeatureOptions& options, Run& run) {
  SparseRows counts = JoinBlocks(cells.rows(), [&](RowRange range) { return cells.ReadSparse(range); });
  ColumnFilter filter(UsefulTerms(RowsPerColumn(SparseView::Of(counts), cells.width()), options.max_words));
  if (filter.kept().empty()) return FittedEncoder{.treatments = {"left out, as all its values are 0"}};
  counts = filter.Apply(SparseView::Of(counts));
  const std::string empty_rows = DescribeEmptyRows(counts, "term");

  FittedEncoder fitted;
  const auto terms = static_cast<int>(filter.kept().size());
  ASSIGN_OR_RETURN(TermSpace space, TermSpace::ByTfidf(std::move(counts), terms, options, run, fitted.points));
  fitted.treatments = {space.DescribeTfidf("term") + empty_rows};
  fitted.encoder = std::make_shared<CountEncoder>(std::move(space), std::move(filter));
  return fitted;
}

std::shared_ptr<const Encoder> LoadCountEncoder(const Parameters& saved) {
  const Eigen::RowVectorXi kept = saved.matrices.at("kept").cast<int>();
  return std::make_shared<CountEncoder>(TermSpace::Load(saved.parts.at(0)), ColumnFilter({kept.begin(), kept.end()}));
}

}  // namespace akin
