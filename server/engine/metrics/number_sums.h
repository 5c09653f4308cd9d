#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/run.h"
#include "server/engine/features/table.h"

namespace akin {

class Shard;

// What a description needs of every row's dense numbers. The sums are of offsets from a typical row, so that a large
// common offset costs no precision.
struct NumberSums {
  static auto Fields(auto& self) { return std::tie(self.sums, self.gaps, self.squares); }
  NumberSums& operator+=(const NumberSums& other);

  Matrix sums;  // By cluster and column.
  Matrix gaps;  // The same for the number of missing values. Empty while there are none.
  Eigen::RowVectorXd squares;
  Eigen::RowVectorXd pivot;  // The typical row.
};

// Those of `columns` that hold dense numbers, dates or embeddings.
std::vector<int> DenseColumns(const Table& table, std::span<const int> columns);

// Sums the DenseColumns over all shards, of which `table` and `labels` are one. The outcome is void if `run` is
// stopped.
NumberSums SumNumbers(const Table& table, std::span<const int> columns, std::span<const std::int32_t> labels,
                      int clusters, const Shard& shard, const Run& run);

}  // namespace akin
