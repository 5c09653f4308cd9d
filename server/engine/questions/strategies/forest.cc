#include "server/engine/questions/strategies/forest.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

namespace akin {
namespace {

// A column is cut only between its quantiles, so that a split needs no sorting. A 64-bit mask has a bit for each.
constexpr int kBins = 64;

// Columns x rows.
using BinnedColumns = RowMatrix<std::uint8_t>;

BinnedColumns BinByQuantile(const FloatMatrix& rows) {
  BinnedColumns bins(rows.cols(), rows.rows());
  std::vector<std::pair<float, int>> sorted(rows.rows());
  for (int column = 0; column < rows.cols(); ++column) {
    for (int row = 0; row < rows.rows(); ++row) sorted[row] = {rows(row, column), row};
    std::ranges::sort(sorted);
    std::uint8_t bin = 0;
    for (RowIndex rank = 0; rank < rows.rows(); ++rank) {
      if (rank > 0 && sorted[rank].first != sorted[rank - 1].first) bin = rank * kBins / rows.rows();
      bins(column, sorted[rank].second) = bin;
    }
  }
  return bins;
}

class TreeGrower {
 public:
  TreeGrower(const BinnedColumns& bins, const Labels& labels, Random random)
      : bins_(bins),
        labels_(labels),
        random_(random),
        draws_(labels.size()),
        columns_(bins.rows()),
        totals_(std::ranges::max(labels) + 1),
        below_(totals_.size()),
        counts_(RowMatrix<int>::Zero(kBins, std::ssize(totals_))) {
    std::iota(columns_.begin(), columns_.end(), 0);
    for (std::size_t draw = 0; draw < labels.size(); ++draw) ++draws_[random_.Below(std::ssize(labels))];
  }

  Forest::Tree Grow() {
    Forest::Tree tree{.rows = std::vector<int>(labels_.size()), .leaves = std::vector<RowRange>(labels_.size())};
    std::iota(tree.rows.begin(), tree.rows.end(), 0);
    std::vector<RowRange> nodes = {{0, std::ssize(labels_)}};
    while (!nodes.empty()) {
      const RowRange node = nodes.back();
      nodes.pop_back();
      const std::span<int> rows = std::span(tree.rows).subspan(node.first, node.count);
      const Split split = BestSplit(rows);
      if (split.column < 0) {
        for (const int row : rows) tree.leaves[row] = node;
        continue;
      }
      const RowIndex low =
          std::partition(rows.begin(), rows.end(), [&](int row) { return bins_(split.column, row) <= split.bin; }) -
          rows.begin();
      nodes.insert(nodes.end(), {{node.first, low}, {node.first + low, node.count - low}});
    }
    return tree;
  }

 private:
  struct Split {
    int column = -1;
    int bin = 0;  // The last on the low side.
    double purity = 0;
  };

  Split BestSplit(std::span<const int> rows) {
    std::ranges::fill(totals_, 0);
    for (const int row : rows) totals_[labels_[row]] += draws_[row];
    present_.clear();
    for (int label = 0; label < std::ssize(totals_); ++label) {
      if (totals_[label] > 0) present_.push_back(label);
    }
    Split best;
    if (present_.size() < 2) return best;
    const int enough = static_cast<int>(std::sqrt(columns_.size()));
    for (int tried = 0; tried < std::ssize(columns_) && (tried < enough || best.column < 0); ++tried) {
      std::swap(columns_[tried], columns_[tried + random_.Below(std::ssize(columns_) - tried)]);
      TryColumn(columns_[tried], rows, best);
    }
    return best;
  }

  // Leaves `counts_` at 0 again.
  void TryColumn(int column, std::span<const int> rows, Split& best) {
    std::uint64_t filled = 0;
    for (const int row : rows) {
      counts_(bins_(column, row), labels_[row]) += draws_[row];
      filled |= (draws_[row] > 0 ? std::uint64_t{1} : 0) << bins_(column, row);
    }
    for (const int label : present_) below_[label] = 0;
    while (filled != 0) {
      const int bin = std::countr_zero(filled);
      filled &= filled - 1;
      for (const int label : present_) below_[label] += std::exchange(counts_(bin, label), 0);
      if (filled == 0) break;
      if (const double purity = Purity(); purity > best.purity) {
        best = {.column = column, .bin = (bin + std::countr_zero(filled) - 1) / 2, .purity = purity};
      }
    }
  }

  // The number of draws less their weighted Gini impurity.
  double Purity() const {
    double sizes[2] = {0, 0};
    double squares[2] = {0, 0};
    for (const int label : present_) {
      const double low = below_[label];
      const double high = totals_[label] - low;
      sizes[0] += low;
      sizes[1] += high;
      squares[0] += low * low;
      squares[1] += high * high;
    }
    return (squares[0] / sizes[0]) + (squares[1] / sizes[1]);
  }

  const BinnedColumns& bins_;
  const Labels& labels_;
  Random random_;
  std::vector<int> draws_;  // How often each row is in the bootstrap sample.
  std::vector<int> columns_;
  // Draws by label: in the node, below the cut in hand, and in each bin.
  std::vector<int> totals_;
  std::vector<int> below_;
  RowMatrix<int> counts_;
  std::vector<int> present_;
};

}  // namespace

Forest::Forest(const FloatMatrix& rows, const Labels& labels, int trees, Random random) {
  const BinnedColumns bins = BinByQuantile(rows);
  for (int tree = 0; tree < trees; ++tree) trees_.push_back(TreeGrower(bins, labels, random.Fork(tree)).Grow());
}

}  // namespace akin
