#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/datasets/columns/cells.h"

namespace akin {

// Some rows of every column of a segment.
struct Batch {
  RowIndex rows = 0;
  std::string bytes;
  std::vector<Placement> columns;  // Relative to `bytes`.
};

// Takes the next bytes of a file.
using ByteSink = std::function<absl::Status(std::string_view)>;

ByteSink AppendingTo(std::string& bytes);

// Writes a segment: batches of cells, then their index.
class SegmentWriter {
 public:
  // `columns` are the dataset's columns that each batch holds. `size` bytes have gone to `sink` before.
  SegmentWriter(std::span<const int> columns, ByteSink sink, std::int64_t size = 0);

  RowIndex rows() const { return rows_; }

  absl::Status Add(const Batch& batch);
  // Indexes cells that are among the bytes already written.
  void AddWritten(RowIndex rows, std::span<const Placement> columns, std::int64_t offset = 0);
  absl::Status Finish();

 private:
  absl::Status Write(std::string_view bytes);

  std::vector<std::int64_t> columns_;
  ByteSink sink_;
  std::int64_t size_;
  RowIndex rows_ = 0;
  std::vector<std::int64_t> batch_rows_;
  std::vector<Placement> placements_;
};

// Immutable cells of some columns and consecutive rows of a dataset.
class Segment {
 public:
  // `bytes` are what a SegmentWriter wrote, aligned to 8 and kept alive by `owner`.
  Segment(std::string_view bytes, std::shared_ptr<const void> owner, RowIndex first_row);
  // The same where the cells lie apart from the index that ends `index`.
  Segment(std::string_view cells, std::string_view index, std::shared_ptr<const void> owner, RowIndex first_row);

  RowIndex first_row() const { return first_row_; }
  // The dataset's columns that it holds.
  std::span<const std::int64_t> columns() const { return columns_; }
  std::int64_t batches() const { return std::ssize(batch_rows_); }
  // `column` is an index into columns().
  Cells At(std::int64_t batch, size_t column) const;

 private:
  const char* bytes_;
  std::shared_ptr<const void> owner_;
  RowIndex first_row_;
  std::span<const std::int64_t> columns_;
  std::span<const std::int64_t> batch_rows_;
  std::span<const Placement> placements_;
};

}  // namespace akin
