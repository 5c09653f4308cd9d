#include "server/engine/kmeans/cells.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <queue>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/buffer.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/packed_rows.h"

namespace akin {
namespace {

// Holds rows column by column, so that every loop is long however few the columns, and keeps each cell's together.
class CellSplitter {
 public:
  CellSplitter(RowIndex capacity, int columns)
      : capacity_(capacity), columns_(columns), values_(capacity * (columns + 2)), order_(capacity) {}

  // Leaves out rows of weight 0. `weights` may be null.
  void Add(const ConstRef<double>& rows, const double* weights) {
    for (int column = 0; column <= columns_; ++column) {
      double* target = Column(column) + rows_;
      for (RowIndex row = 0; row < rows.rows(); ++row) {
        const double weight = weights != nullptr ? weights[row] : 1;
        if (weight > 0) *target++ = column < columns_ ? rows(row, column) : weight;
      }
      if (column == columns_) rows_ = target - Column(column);
    }
  }

  CellMeans Split(RowIndex count) {
    std::vector<Cell> cells;
    std::priority_queue<std::pair<double, std::size_t>> largest;
    const auto put = [&](std::size_t index, RowRange range) {
      cells.resize(std::max(cells.size(), index + 1));
      cells[index] = Describe(range);
      if (cells[index].error > 0) largest.emplace(cells[index].error, index);
    };
    if (rows_ > 0) put(0, {0, rows_});
    while (std::ssize(cells) < count && !largest.empty()) {
      const std::size_t index = largest.top().second;
      largest.pop();
      const RowRange range = cells[index].range;
      const RowIndex below = Cut(cells[index]);
      if (below == 0 || below == range.count) continue;
      put(index, {range.first, below});
      put(cells.size(), {range.first + below, range.count - below});
    }
    std::ranges::sort(cells, {}, [](const Cell& cell) { return cell.range.first; });
    CellMeans result{.means = Matrix(cells.size(), columns_)};
    for (const Cell& cell : cells) {
      result.means.row(std::ssize(result.weights)) = cell.mean;
      result.weights.push_back(cell.weight);
      result.error += cell.error;
    }
    return result;
  }

 private:
  struct Cell {
    RowRange range;
    Eigen::RowVectorXd mean;
    double weight = 0;
    double error = 0;
    int widest = 0;
  };

  // After the data's columns come the weights and then scratch.
  double* Column(int column) { return values_.data() + (column * capacity_); }
  Eigen::Map<Eigen::ArrayXd> Part(int column, RowRange range) { return {Column(column) + range.first, range.count}; }

  Cell Describe(RowRange range) {
    const auto weights = Part(columns_, range);
    Cell cell{range, Eigen::RowVectorXd(columns_), weights.sum()};
    double widest_error = 0;
    for (int column = 0; column < columns_; ++column) {
      const auto values = Part(column, range);
      // Measured from the first value, equal values have exactly their own mean.
      const double mean = values[0] + ((weights * (values - values[0])).sum() / cell.weight);
      const double error = (weights * (values - mean).square()).sum();
      cell.mean[column] = mean;
      cell.error += error;
      if (error > widest_error) std::tie(widest_error, cell.widest) = std::pair(error, column);
    }
    return cell;
  }

  // Cuts through the mean, across one power iteration from the widest column. Returns the size of the first part.
  RowIndex Cut(const Cell& cell) {
    const RowRange range = cell.range;
    auto scratch = Part(columns_ + 1, range);
    scratch = Part(columns_, range) * (Part(cell.widest, range) - cell.mean[cell.widest]) * (1 / cell.error);
    Eigen::RowVectorXd normal(columns_);
    for (int i = 0; i < columns_; ++i) normal[i] = (scratch * (Part(i, range) - cell.mean[i])).sum();
    scratch.setZero();
    for (int i = 0; i < columns_; ++i) scratch += normal[i] * (Part(i, range) - cell.mean[i]);

    // Swaps each row that is on the wrong side with one that is on the other wrong side.
    const RowIndex below = (scratch < 0).count();
    RowIndex* const strays = order_.data();
    RowIndex found = 0;
    for (RowIndex row = 0; row < range.count; ++row) {
      strays[found] = row;
      found += static_cast<RowIndex>((scratch[row] < 0) != (row < below));
    }
    for (int column = 0; column <= columns_; ++column) {
      double* const values = Column(column) + range.first;
      for (RowIndex i = 0; i < found / 2; ++i) std::swap(values[strays[i]], values[strays[(found / 2) + i]]);
    }
    return below;
  }

  RowIndex capacity_;
  int columns_;
  RowIndex rows_ = 0;
  Buffer<double> values_;
  Buffer<RowIndex> order_;
};

CellMeans SplitChunk(const Points& points, std::span<const double> weights, RowRange chunk, RowIndex count) {
  CellSplitter splitter(chunk.count, points.columns());
  Matrix scratch;
  ForEachPart(chunk, std::clamp<RowIndex>((1 << 15) / points.columns(), 16, kBlockRows), [&](RowRange part) {
    splitter.Add(points.Read(part, scratch), weights.empty() ? nullptr : &weights[part.first]);
  });
  return splitter.Split(count);
}

}  // namespace

void CellMeans::Append(const CellMeans& other) {
  error += other.error;
  if (other.weights.empty()) return;
  means.conservativeResize(std::ssize(weights) + other.means.rows(), other.means.cols());
  means.bottomRows(other.means.rows()) = other.means;
  weights.insert(weights.end(), other.weights.begin(), other.weights.end());
}

CellMeans SplitIntoCells(const CellMeans& values, RowIndex count) {
  CellSplitter splitter(values.means.rows(), static_cast<int>(values.means.cols()));
  splitter.Add(values.means, values.weights.data());
  CellMeans cells = splitter.Split(count);
  cells.error += values.error;
  return cells;
}

absl::StatusOr<CellMeans> Summarize(const Points& points, std::span<const double> weights, RowIndex count,
                                    RowIndex chunk_rows, Run& run) {
  if (chunk_rows == 0) chunk_rows = std::max<RowIndex>((1 << 21) / (points.columns() + 3), 8 * count);
  std::atomic<RowIndex> done = 0;
  const auto split = [&](RowRange chunk) {
    if (!run.Checkpoint("Summarizing rows", done.fetch_add(chunk.count), points.rows()).ok()) return CellMeans();
    return SplitChunk(points, weights, chunk, count);
  };
  const auto join = [&](CellMeans& left, const CellMeans& right) {
    left.Append(right);
    if (left.means.rows() > std::max(4 * count, chunk_rows / 4)) left = SplitIntoCells(left, 2 * count);
  };
  CellMeans cells = ReduceSpans(points.rows(), chunk_rows, split, join);
  RETURN_IF_ERROR(run.Check());
  const Shard shard = Shard::Of(points);
  if (shard.spread() && cells.means.rows() > 2 * count) cells = SplitIntoCells(cells, 2 * count);  // Less to send.
  cells = shard.Fold(std::move(cells), join);
  if (!std::isfinite(cells.error)) return ValuesOutOfRange();
  return points.rows() > chunk_rows || shard.spread() ? SplitIntoCells(cells, count) : cells;
}

}  // namespace akin
