#pragma once

#include <absl/status/status.h>

#include <memory>
#include <span>
#include <string_view>

#include "server/datasets/columns/segment.h"
#include "server/datasets/stored_table.h"

// Some rows and columns of a table, as bytes for another process of this version. The cells keep their stored form and
// their batches, so that features come out the same to the bit.
namespace akin {

// `columns` ascend. The pieces that `sink` gets may be of any size.
absl::Status WriteSlice(const StoredTable& table, std::span<const int> columns, RowRange rows, const ByteSink& sink);

// `bytes` are aligned to 8 and kept alive by `owner`. The rows count from 0, and the other columns' cells are missing.
std::shared_ptr<const StoredTable> ReadSlice(std::shared_ptr<const v1::Dataset> dataset, std::string_view bytes,
                                             const std::shared_ptr<const void>& owner);

}  // namespace akin
