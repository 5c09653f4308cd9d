#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "server/datasets/stored_table.h"

namespace akin {

// All rows of a job, as the first rank sees them when it fits the features and samples the clusters. It holds its own
// shard, and for each thread a few rows at a time of the others. It has no original cells.
class GatheredTable final : public StoredTable {
 public:
  // Returns a slice (table_slice.h) of a rank's shard, whose rows count from 0. One thread calls it at a time.
  using Fetch = std::function<std::string(int rank, RowRange rows)>;

  // `bounds` are as in ShardBounds, and `own` is the first shard.
  GatheredTable(std::shared_ptr<const StoredTable> own, std::vector<RowIndex> bounds, Fetch fetch);

  void ReadNumbers(int column, RowRange range, Eigen::Ref<Matrix> out) const override;
  std::optional<FloatMatrixView> ViewFloats(int column, RowRange range) const override;
  SparseRows ReadSparse(int column, RowRange range) const override;
  std::vector<std::string> ReadStrings(int column, RowRange range) const override;

 private:
  struct Window {
    RowIndex end() const { return first + table->rows(); }

    RowIndex first = 0;
    std::shared_ptr<const StoredTable> table;
  };

  // Holds at least the first of the rows.
  Window WindowOn(RowRange rows) const;
  // Calls `visit(table, rows within it, offset within range)` for each part of `range`, in order.
  template <typename Visit>
  void ForEachWindow(RowRange range, const Visit& visit) const;

  const std::shared_ptr<const StoredTable> own_;
  const std::vector<RowIndex> bounds_;
  const Fetch fetch_;
  const RowIndex window_rows_;
  mutable std::mutex mutex_;
  mutable std::map<std::thread::id, Window> windows_;
};

}  // namespace akin
