#include "server/engine/metrics/number_sums.h"

#include <cmath>
#include <memory>
#include <utility>

#include "server/engine/core/random.h"
#include "server/engine/core/shard.h"
#include "server/engine/features/moments.h"
#include "server/engine/features/row_ranges.h"
#include "server/engine/features/selection.h"

namespace akin {
namespace {

Eigen::RowVectorXd TypicalNumbers(const Selection& cells) {
  const Matrix sample = cells.GatherNumbers(Random(0).Sample(cells.rows(), 31));
  return Eigen::RowVectorXd::NullaryExpr(cells.width(), [&](Eigen::Index column) {
    std::vector<double> values = PresentValues(sample, column);
    return values.empty() ? 0 : LowerMedian(values);
  });
}

NumberSums SumBlock(const Selection& cells, std::span<const std::int32_t> labels, int clusters,
                    const Eigen::RowVectorXd& pivot, RowRange block) {
  NumberSums sums{.sums = Matrix::Zero(clusters, cells.width()), .squares = Eigen::RowVectorXd::Zero(cells.width())};
  const bool complete = cells.complete();
  Matrix rows;
  ForEachStrip(block, cells.width(), [&](RowRange strip) {
    rows.resize(strip.count, cells.width());
    cells.ReadNumbers(strip, rows);
    for (RowIndex i = 0; i < strip.count; ++i) {
      const std::int32_t label = labels[strip.first + i];
      if (label < 0) continue;
      auto offsets = rows.row(i).array();
      offsets -= pivot.array();
      if (!complete && std::isnan(offsets.sum())) {
        if (sums.gaps.size() == 0) sums.gaps.setZero(clusters, cells.width());
        sums.gaps.row(label).array() += offsets.isNaN().cast<double>();
        offsets = offsets.isNaN().select(0, offsets);
      }
      sums.sums.row(label).array() += offsets;
      sums.squares.array() += offsets.square();
    }
  });
  return sums;
}

}  // namespace

NumberSums& NumberSums::operator+=(const NumberSums& other) {
  sums += other.sums;
  squares += other.squares;
  if (other.gaps.size() > 0) gaps = gaps.size() > 0 ? Matrix(gaps + other.gaps) : other.gaps;
  return *this;
}

std::vector<int> DenseColumns(const Table& table, std::span<const int> columns) {
  std::vector<int> dense;
  for (const int index : columns) {
    if (HoldsNumbers(table.columns()[index]) && !HoldsCounts(table.columns()[index])) dense.push_back(index);
  }
  return dense;
}

NumberSums SumNumbers(const Table& table, std::span<const int> columns, std::span<const std::int32_t> labels,
                      int clusters, const Shard& shard, const Run& run) {
  const std::shared_ptr<const Table> borrowed(&table, [](const Table*) {});
  const Selection cells(borrowed, DenseColumns(table, columns));
  if (cells.size() == 0) return {};
  Eigen::RowVectorXd pivot = shard.Agree(TypicalNumbers(cells));
  NumberSums all = shard.SumBlocks([&](RowRange block) {
    return SumBlock(cells, labels, clusters, pivot, {block.first, run.stopped() ? 0 : block.count});
  });
  all.pivot = std::move(pivot);
  return all;
}

}  // namespace akin
