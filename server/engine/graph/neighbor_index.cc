#include "server/engine/graph/neighbor_index.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/random.h"
#include "server/engine/graph/scan.h"
#include "server/engine/kmeans/kmeans.h"

namespace akin {
namespace {

constexpr RowIndex kCalibrationRows = 1000;
// The queries of a part share each pass over a cell.
constexpr RowIndex kQueriesPerPart = 2048;

absl::StatusOr<FloatMatrix> CellCenters(const ConstRef<float>& rows, Run& run) {
  constexpr RowIndex kSampleRowsPerCell = 32;
  const auto cells = static_cast<int>(std::min<double>(2 * std::sqrt(rows.rows()), rows.rows()));
  Random random(0);
  const FloatMatrix start = rows(random.Sample(rows.rows(), cells), Eigen::all);
  const FloatMatrix sample = rows(random.Sample(rows.rows(), kSampleRowsPerCell * cells), Eigen::all);
  Run quiet = run.Quiet();
  const absl::StatusOr<CenterClustering> refined =
      KMeans(ConstRef<float>(sample), {.clusters = cells, .max_iterations = 5, .initial_centers = start.cast<double>()},
             quiet);
  RETURN_IF_ERROR(run.Check());
  // It fails where there are fewer distinct rows than cells, and then those rows serve as they are.
  return refined.ok() ? FloatMatrix(refined->centers.cast<float>()) : start;
}

}  // namespace

absl::StatusOr<NeighborIndex> NeighborIndex::Build(const ConstRef<float>& rows, const NeighborIndexOptions& options,
                                                   Run& run) {
  NeighborIndex index;
  index.count_ = static_cast<int>(std::min<RowIndex>(options.count, rows.rows()));
  if (rows.rows() <= options.exact_rows) {
    index.Arrange(rows, FloatMatrix::Zero(1, rows.cols()), Labels(rows.rows(), 0));
    return index;
  }
  ASSIGN_OR_RETURN(const FloatMatrix centers, CellCenters(rows, run));
  Labels cell_of(rows.rows());
  ForEachBlock(rows.rows(), [&](RowRange range) {
    if (run.stopped()) return;
    const Neighbors nearest = NearestAmong(rows.middleRows(range.first, range.count), centers, 1);
    std::copy_n(nearest.rows.data(), range.count, &cell_of[range.first]);
  });
  RETURN_IF_ERROR(run.Check());
  index.Arrange(rows, centers, cell_of);
  RETURN_IF_ERROR(index.Calibrate(rows, options.recall, run));
  return index;
}

void NeighborIndex::Arrange(const ConstRef<float>& rows, const FloatMatrix& centers, const Labels& cell_of) {
  std::vector<std::vector<std::int32_t>> members(centers.rows());
  for (std::int32_t row = 0; row < rows.rows(); ++row) members[cell_of[row]].push_back(row);
  std::vector<int> used;
  for (int cell = 0; cell < std::ssize(members); ++cell) {
    if (members[cell].empty()) continue;
    used.push_back(cell);
    cells_.push_back({std::ssize(row_at_), std::ssize(members[cell])});
    row_at_.insert(row_at_.end(), members[cell].begin(), members[cell].end());
    row_at_.resize(PaddedToTiles(std::ssize(row_at_)), -1);
  }
  centers_ = centers(used, Eigen::all);
  tiles_ = Tiles<float>(std::ssize(row_at_), static_cast<int>(rows.cols()));
  ParallelFor(std::ssize(used), [&](std::int64_t cell) {
    tiles_.Fill(cells_[cell].first, FloatMatrix(rows(members[used[cell]], Eigen::all)));
  });
}

absl::Status NeighborIndex::Calibrate(const ConstRef<float>& rows, double recall, Run& run) {
  const std::vector<RowIndex> sample = Random(1).Sample(rows.rows(), kCalibrationRows);
  const FloatMatrix queries = rows(sample, Eigen::all);
  const auto cells = static_cast<int>(cells_.size());
  const Neighbors order = NearestAmong(queries, centers_, cells);
  Neighbors truth = NoNeighbors(queries.rows(), count_);
  probes_ = cells;
  ParallelFor((queries.rows() + kQueriesPerScan - 1) / kQueriesPerScan, [&](std::int64_t step) {
    const RowIndex first = step * kQueriesPerScan;
    SearchPart(queries, {first, std::min(kQueriesPerScan, queries.rows() - first)}, run, truth);
  });
  RETURN_IF_ERROR(run.Check());

  // For each true neighbor but the row itself, how many cells have to be scanned to meet it.
  std::vector<int> needed = {1};
  for (RowIndex query = 0; query < queries.rows(); ++query) {
    for (const std::int32_t slot : truth.rows.row(query)) {
      if (row_at_[slot] == sample[query]) continue;
      const auto cell = std::ranges::upper_bound(cells_, slot, {}, &RowRange::first) - cells_.begin() - 1;
      const std::span nearest_first(&order.rows(query, 0), cells);
      needed.push_back(static_cast<int>(std::ranges::find(nearest_first, cell) - nearest_first.begin()) + 1);
    }
  }
  std::ranges::sort(needed);
  // No cell is empty, so `count_` of them always fill a list.
  probes_ = std::max(needed[std::lround(recall * static_cast<double>(needed.size() - 1))], std::min(count_, cells));
  return absl::OkStatus();
}

void NeighborIndex::SearchPart(const ConstRef<float>& queries, RowRange part, const Run& run, Neighbors& found) const {
  std::vector<std::vector<RowIndex>> visitors(cells_.size());
  const Neighbors probed = NearestAmong(queries.middleRows(part.first, part.count), centers_, probes_);
  for (RowIndex query = 0; query < part.count; ++query) {
    for (const std::int32_t cell : probed.rows.row(query)) visitors[cell].push_back(part.first + query);
  }
  FloatMatrix gathered(kQueriesPerScan, queries.cols());
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    ForEachPart({0, std::ssize(visitors[cell])}, kQueriesPerScan, [&](RowRange some) {
      const auto numbers = std::span(visitors[cell]).subspan(some.first, some.count);
      for (RowIndex i = 0; i < some.count; ++i) gathered.row(i) = queries.row(numbers[i]);
      Scan({gathered.topRows(some.count), numbers}, tiles_.view(), cells_[cell], run, found);
    });
  }
}

absl::StatusOr<Neighbors> NeighborIndex::Search(const ConstRef<float>& queries, Run& run) const {
  Neighbors found = NoNeighbors(queries.rows(), count_);
  if (count_ == 0) return found;
  // A few parts at a time, so that progress can be told.
  const RowIndex batch_rows = kQueriesPerPart * 4 * AvailableThreads();
  for (RowIndex done = 0; done < queries.rows(); done += batch_rows) {
    RETURN_IF_ERROR(run.Checkpoint("Finding neighbors", done, queries.rows()));
    ParallelFor((std::min(batch_rows, queries.rows() - done) + kQueriesPerPart - 1) / kQueriesPerPart,
                [&](std::int64_t part) {
                  const RowIndex first = done + (part * kQueriesPerPart);
                  SearchPart(queries, {first, std::min(kQueriesPerPart, queries.rows() - first)}, run, found);
                });
  }
  RETURN_IF_ERROR(run.Check());
  for (std::int32_t& slot : std::span(found.rows.data(), found.rows.size())) slot = row_at_[slot];
  return found;
}

absl::StatusOr<Neighbors> ApproximateNeighbors(const ConstRef<float>& rows, NeighborIndexOptions options, Run& run) {
  if (rows.rows() <= options.exact_rows) return NearestNeighbors(rows, options.count, run);
  ++options.count;
  ASSIGN_OR_RETURN(const NeighborIndex index, NeighborIndex::Build(rows, options, run));
  ASSIGN_OR_RETURN(Neighbors found, index.Search(rows, run));
  // Each row leaves its own list. Among many copies it may not be on it, and then the last one goes.
  const RowIndex count = found.rows.cols() - 1;
  for (RowIndex row = 0; row < rows.rows(); ++row) {
    std::int32_t* const listed = &found.rows(row, 0);
    for (RowIndex rank = std::find(listed, listed + count, row) - listed; rank < count; ++rank) {
      listed[rank] = listed[rank + 1];
      found.distances(row, rank) = found.distances(row, rank + 1);
    }
  }
  return Neighbors{found.rows.leftCols(count), found.distances.leftCols(count)};
}

}  // namespace akin
