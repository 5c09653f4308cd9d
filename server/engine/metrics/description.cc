#include "server/engine/metrics/description.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/shard.h"
#include "server/engine/features/corpus.h"
#include "server/engine/features/row_ranges.h"
#include "server/engine/features/selection.h"
#include "server/engine/features/sparse.h"
#include "server/engine/features/words.h"
#include "server/engine/metrics/cluster_sample.h"
#include "server/engine/metrics/trait_list.h"

namespace akin {
namespace {

constexpr double kMostCountedRows = 50000;

class Describer {
 public:
  Describer(std::span<const std::int32_t> labels, int clusters, int traits, std::uint64_t seed)
      : labels_(labels),
        sizes_(ClusterSizes(labels, clusters)),
        labelled_(static_cast<double>(std::reduce(sizes_.begin(), sizes_.end()))),
        seed_(seed),
        traits_(clusters, TraitList(traits)) {}

  void AddNumbers(const Selection& cells, NumberSums all) {
    const Eigen::RowVectorXd& pivot = all.pivot;
    if (all.gaps.size() == 0) all.gaps.setZero(clusters(), cells.width());
    Matrix& centers = description_.centers = Matrix(clusters(), cells.width());
    for (int i = 0, first = 0; i < cells.size(); first += cells.column(i++).width) {
      const Column& column = cells.column(i);
      for (int part = 0, at = first; part < column.width; ++part, ++at) {
        const std::string& name = description_.center_names.emplace_back(PartName(column, part));
        const double count = labelled_ - all.gaps.col(at).sum();
        const double mean = all.sums.col(at).sum() / count;
        const double deviation = std::sqrt((all.squares[at] / count) - (mean * mean));
        for (int cluster = 0; cluster < clusters(); ++cluster) {
          const double inside = static_cast<double>(sizes_[cluster]) - all.gaps(cluster, at);
          const double center = inside > 0 ? all.sums(cluster, at) / inside : std::numeric_limits<double>::quiet_NaN();
          centers(cluster, at) = pivot[at] + center;
          const double strength = Correlation(center, mean, deviation, inside, count);
          // One coordinate of an embedding means nothing to a person.
          if (column.type == ColumnType::kEmbedding || !traits_[cluster].Wants(strength)) continue;
          const Trait::Kind kind = column.type == ColumnType::kDate ? Trait::Kind::kDate : Trait::Kind::kNumber;
          traits_[cluster].Add({kind, name, "", centers(cluster, at), pivot[at] + mean, strength});
        }
      }
    }
  }

  absl::Status AddStrings(const Selection& cells, const FeatureOptions& options, const Run& run) {
    const std::span<const RowIndex> rows = Sample();
    const auto read = [&](RowRange range) {
      std::vector<std::string> all;
      ForEachRun(rows.subspan(range.first, range.count), [&](RowRange stretch, RowIndex) {
        for (std::string& cell : cells.ReadStrings(stretch)) all.push_back(std::move(cell));
      });
      return all;
    };
    const bool text = cells.column(0).type == ColumnType::kText;
    const Corpus corpus =
        text ? ReadWords(std::ssize(rows), read, StopWords(options), run) : ReadCategories(std::ssize(rows), read, run);
    RETURN_IF_ERROR(run.Check());
    AddTerms(CountTerms(corpus), static_cast<int>(corpus.terms.size()),
             text ? Trait::Kind::kWord : Trait::Kind::kCategory, cells.column(0),
             [&](int term) { return corpus.terms[term]; });
    return absl::OkStatus();
  }

  void AddCounts(const Selection& cells) {
    SparseRows counts;
    ForEachRun(Sample(), [&](RowRange run, RowIndex) { AppendRows(SparseView::Of(cells.ReadSparse(run)), counts); });
    const std::vector<std::int32_t> used = DropUnusedColumns(counts);
    AddTerms(counts, static_cast<int>(used.size()), Trait::Kind::kWord, cells.column(0),
             [&](int term) { return PartName(cells.column(0), used[term]); });
  }

  Description Finish() && {
    for (int cluster = 0; cluster < clusters(); ++cluster) {
      description_.clusters.push_back({sizes_[cluster], std::move(traits_[cluster]).Finish()});
    }
    if (description_.center_names.empty()) description_.centers.resize(clusters(), 0);
    return std::move(description_);
  }

 private:
  int clusters() const { return static_cast<int>(sizes_.size()); }

  std::span<const RowIndex> Sample() {
    if (sample_.empty()) sample_ = SampleClusters(labels_, sizes_, kMostCountedRows, seed_);
    description_.sampled = static_cast<double>(sample_.size()) < labelled_;
    return sample_;
  }

  // `counts` has a row for each row of the sample. Only terms that a cluster has more of are traits.
  void AddTerms(const SparseRows& counts, int terms, Trait::Kind kind, const Column& column,
                absl::FunctionRef<std::string(int)> name) {
    std::vector<double> sampled(clusters());
    for (const RowIndex row : sample_) ++sampled[labels_[row]];
    const SparseRows rows_of_term = Transpose(SparseView::Of(counts), terms);
    std::vector<double> having(clusters());
    std::vector<int> touched;
    for (int term = 0; term < terms; ++term) {
      touched.clear();
      double overall = 0;
      for (std::int64_t entry = rows_of_term.starts[term]; entry < rows_of_term.starts[term + 1]; ++entry) {
        if (rows_of_term.values[entry] == 0) continue;
        const int cluster = labels_[sample_[rows_of_term.columns[entry]]];
        if (having[cluster]++ == 0) touched.push_back(cluster);
        overall += static_cast<double>(sizes_[cluster]) / sampled[cluster];
      }
      overall /= labelled_;
      for (const int cluster : touched) {
        const double rows = std::exchange(having[cluster], 0);
        const double share = rows / sampled[cluster];
        const double strength = Correlation(share, overall, std::sqrt(overall * (1 - overall)),
                                            static_cast<double>(sizes_[cluster]), labelled_);
        const bool one_off = rows == 1 && sizes_[cluster] > 1;
        if (strength <= 0 || one_off || !traits_[cluster].Wants(strength)) continue;
        traits_[cluster].Add({kind, column.name, name(term), share, overall, strength});
      }
    }
  }

  std::span<const std::int32_t> labels_;
  std::vector<RowIndex> sizes_;
  double labelled_;
  std::uint64_t seed_;
  std::vector<TraitList> traits_;
  std::vector<RowIndex> sample_;
  Description description_;
};

}  // namespace

absl::StatusOr<Description> DescribeClusters(const Table& table, std::span<const int> columns,
                                             std::span<const std::int32_t> labels, int clusters,
                                             const FeatureOptions& options, Run& run, int traits,
                                             const NumberSums* summed) {
  const std::shared_ptr<const Table> borrowed(&table, [](const Table*) {});
  Describer describer(labels, clusters, traits, options.seed);
  for (const int index : columns) {
    RETURN_IF_ERROR(run.Check());
    const Column& column = table.columns()[index];
    if (HoldsCounts(column)) {
      describer.AddCounts({borrowed, {index}});
    } else if (column.type == ColumnType::kText || column.type == ColumnType::kCategory) {
      RETURN_IF_ERROR(describer.AddStrings({borrowed, {index}}, options, run));
    }
  }
  if (const std::vector<int> numbers = DenseColumns(table, columns); !numbers.empty()) {
    describer.AddNumbers(
        {borrowed, numbers},
        summed != nullptr ? *summed : SumNumbers(table, numbers, labels, clusters, Shard(table.rows()), run));
  }
  RETURN_IF_ERROR(run.Check());
  return std::move(describer).Finish();
}

}  // namespace akin
