#include "server/datasets/columns/segment.h"

#include <array>
#include <utility>

#include "proto/status/macros.h"

// The index ends a segment: the columns, each batch's rows and each batch's placements, then the numbers of columns
// and of batches. All but the placements are int64.

namespace akin {
namespace {

template <typename Range>
std::string_view BytesOf(const Range& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])};
}

// Takes `count` values off the end of `bytes`.
template <typename T>
std::span<const T> TakeLast(std::string_view& bytes, size_t count) {
  bytes.remove_suffix(count * sizeof(T));
  return {reinterpret_cast<const T*>(bytes.data() + bytes.size()), count};
}

}  // namespace

ByteSink AppendingTo(std::string& bytes) {
  return [&bytes](std::string_view more) {
    bytes += more;
    return absl::OkStatus();
  };
}

SegmentWriter::SegmentWriter(std::span<const int> columns, ByteSink sink, std::int64_t size)
    : columns_(columns.begin(), columns.end()), sink_(std::move(sink)), size_(size) {}

absl::Status SegmentWriter::Add(const Batch& batch) {
  RETURN_IF_ERROR(Write(batch.bytes));
  AddWritten(batch.rows, batch.columns, size_ - std::ssize(batch.bytes));
  return absl::OkStatus();
}

void SegmentWriter::AddWritten(RowIndex rows, std::span<const Placement> columns, std::int64_t offset) {
  if (rows == 0) return;
  rows_ += rows;
  batch_rows_.push_back(rows);
  for (Placement placement : columns) {
    for (std::int64_t* start : {&placement.values, &placement.spellings, &placement.texts}) {
      if (*start != Placement::kAbsent) *start += offset;
    }
    placements_.push_back(placement);
  }
}

absl::Status SegmentWriter::Finish() {
  std::string index(BytesOf(columns_));
  index += BytesOf(batch_rows_);
  index += BytesOf(placements_);
  index += BytesOf(std::array<std::int64_t, 2>{std::ssize(columns_), std::ssize(batch_rows_)});
  return Write(index);
}

absl::Status SegmentWriter::Write(std::string_view bytes) {
  const std::string padding(-size_ & 7, '\0');
  if (!padding.empty()) RETURN_IF_ERROR(sink_(padding));
  size_ += std::ssize(padding) + std::ssize(bytes);
  return sink_(bytes);
}

Segment::Segment(std::string_view bytes, std::shared_ptr<const void> owner, RowIndex first_row)
    : Segment(bytes, bytes, std::move(owner), first_row) {}

Segment::Segment(std::string_view cells, std::string_view index, std::shared_ptr<const void> owner, RowIndex first_row)
    : bytes_(cells.data()), owner_(std::move(owner)), first_row_(first_row) {
  const std::span<const std::int64_t> counts = TakeLast<std::int64_t>(index, 2);
  placements_ = TakeLast<Placement>(index, counts[0] * counts[1]);
  batch_rows_ = TakeLast<std::int64_t>(index, counts[1]);
  columns_ = TakeLast<std::int64_t>(index, counts[0]);
}

Cells Segment::At(std::int64_t batch, size_t column) const {
  return {bytes_, &placements_[(batch * columns_.size()) + column], batch_rows_[batch]};
}

}  // namespace akin
