#include "client/input.h"

#include <memory>

namespace akin::client {

Input FromRecords(v1::Rows rows) {
  return [all = std::make_shared<const v1::Rows>(std::move(rows))](int64_t first, v1::Rows& batch) -> int64_t {
    *batch.mutable_column_names() = all->column_names();
    constexpr int64_t kFramingBytes = 4;
    int64_t bytes = 0;
    for (int64_t row = first; row < all->records_size() && bytes < kBatchBytes; ++row) {
      *batch.add_records() = all->records(row);
      bytes += all->records(row).ByteSizeLong() + kFramingBytes;
    }
    return batch.records_size();
  };
}

}  // namespace akin::client
