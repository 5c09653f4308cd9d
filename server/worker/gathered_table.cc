#include "server/worker/gathered_table.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "server/datasets/table_slice.h"
#include "server/engine/features/sparse.h"

namespace akin {
namespace {

// Whole blocks, enough to hide a message's delay and few enough to stay in the cache.
RowIndex WindowRows(const v1::Dataset& dataset) {
  constexpr std::int64_t kWindowBytes = 512 << 10;
  const std::int64_t block_bytes = kBlockRows * ((dataset.size_bytes() / dataset.row_count()) + 1);
  return kBlockRows * std::max<std::int64_t>(1, kWindowBytes / block_bytes);
}

}  // namespace

GatheredTable::GatheredTable(std::shared_ptr<const StoredTable> own, std::vector<RowIndex> bounds, Fetch fetch)
    : StoredTable(own->shared_dataset(), bounds.back(), {}),
      own_(std::move(own)),
      bounds_(std::move(bounds)),
      fetch_(std::move(fetch)),
      window_rows_(WindowRows(dataset())) {}

GatheredTable::Window GatheredTable::WindowOn(RowRange rows) const {
  // Shorter reads are of samples, whose next row lies far off.
  constexpr RowIndex kShortestScan = 32;
  if (rows.first < own_->rows()) return {0, own_};
  const auto shard_end = std::ranges::upper_bound(bounds_, rows.first);
  const RowIndex most = std::min(window_rows_, *shard_end - rows.first);
  const std::lock_guard lock(mutex_);
  Window& window = windows_[std::this_thread::get_id()];
  if (window.table && window.first <= rows.first && rows.first + std::min(rows.count, most) <= window.end()) {
    return window;
  }
  const RowRange fetched{rows.first - shard_end[-1], rows.count < kShortestScan ? std::min(rows.count, most) : most};
  const auto bytes = std::make_shared<std::string>(fetch_(static_cast<int>(shard_end - bounds_.begin() - 1), fetched));
  return window = {rows.first, ReadSlice(shared_dataset(), *bytes, bytes)};
}

template <typename Visit>
void GatheredTable::ForEachWindow(RowRange range, const Visit& visit) const {
  for (RowIndex row = range.first; row < range.end();) {
    const Window window = WindowOn({row, range.end() - row});
    const RowIndex count = std::min(range.end(), window.end()) - row;
    visit(*window.table, RowRange{row - window.first, count}, row - range.first);
    row += count;
  }
}

void GatheredTable::ReadNumbers(int column, RowRange range, Eigen::Ref<Matrix> out) const {
  ForEachWindow(range, [&](const StoredTable& table, RowRange rows, RowIndex offset) {
    table.ReadNumbers(column, rows, out.middleRows(offset, rows.count));
  });
}

std::optional<FloatMatrixView> GatheredTable::ViewFloats(int column, RowRange range) const {
  // A view of another rank's rows would not outlast the next read.
  return range.end() <= own_->rows() ? own_->ViewFloats(column, range) : std::nullopt;
}

SparseRows GatheredTable::ReadSparse(int column, RowRange range) const {
  SparseRows all;
  ForEachWindow(range, [&](const StoredTable& table, RowRange rows, RowIndex /*offset*/) {
    AppendRows(SparseView::Of(table.ReadSparse(column, rows)), all);
  });
  return all;
}

std::vector<std::string> GatheredTable::ReadStrings(int column, RowRange range) const {
  std::vector<std::string> all;
  ForEachWindow(range, [&](const StoredTable& table, RowRange rows, RowIndex /*offset*/) {
    std::ranges::move(table.ReadStrings(column, rows), std::back_inserter(all));
  });
  return all;
}

}  // namespace akin
