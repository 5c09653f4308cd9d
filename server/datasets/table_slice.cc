#include "server/datasets/table_slice.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "proto/status/macros.h"

// A slice is segments end to end. Then come, as int64, each one's first row and size, their number and that of the
// rows.

namespace akin {
namespace {

// Copies cells to the front of a new segment.
class CellCopier {
 public:
  explicit CellCopier(const ByteSink& sink) : sink_(sink) {}

  std::int64_t size() const { return size_; }

  // Returns where the copy lies.
  absl::StatusOr<Placement> Copy(const Cells& cells, RowRange rows) {
    const Placement& from = cells.placement();
    Placement to = from;
    if (from.values != Placement::kAbsent) {
      ASSIGN_OR_RETURN(to.values, Align());
      const std::int64_t row_bytes = std::int64_t{from.width} * SizeOf(from.scalar);
      RETURN_IF_ERROR(from.sparse != 0
                          ? CopySparse(cells.Sparse().Slice(rows))
                          : Append(cells.segment() + from.values + (rows.first * row_bytes), rows.count * row_bytes));
    }
    if (from.spellings != Placement::kAbsent) {
      to.spellings = size_;
      RETURN_IF_ERROR(Append(cells.segment() + from.spellings + rows.first, rows.count));
    }
    if (from.texts != Placement::kAbsent) {
      ASSIGN_OR_RETURN(to.texts, Align());
      const auto* ends = reinterpret_cast<const std::uint32_t*>(cells.segment() + from.texts);
      const std::uint32_t start = rows.first == 0 ? 0 : ends[rows.first - 1];
      RETURN_IF_ERROR(AppendOffsets(std::span(ends + rows.first, rows.count), start));
      RETURN_IF_ERROR(Append(reinterpret_cast<const char*>(ends + cells.rows()) + start, ends[rows.end() - 1] - start));
    }
    return to;
  }

  template <typename T>
  absl::Status Append(const T* values, std::int64_t count) {
    size_ += count * static_cast<std::int64_t>(sizeof(T));
    return sink_({reinterpret_cast<const char*>(values), count * sizeof(T)});
  }

 private:
  absl::StatusOr<std::int64_t> Align() {
    constexpr char kZeros[8] = {};
    RETURN_IF_ERROR(Append(kZeros, -size_ & 7));
    return size_;
  }

  template <typename T>
  absl::Status AppendOffsets(std::span<const T> offsets, T origin) {
    std::vector<T> moved(offsets.begin(), offsets.end());
    for (T& offset : moved) offset -= origin;
    return Append(moved.data(), std::ssize(moved));
  }

  absl::Status CopySparse(SparseView rows) {
    const std::int64_t first = rows.starts.front();
    const std::int64_t entries = rows.starts.back() - first;
    RETURN_IF_ERROR(AppendOffsets(rows.starts, first));
    RETURN_IF_ERROR(Append(rows.columns.data() + first, entries));
    return Append(rows.values.data() + first, entries);
  }

  const ByteSink& sink_;
  std::int64_t size_ = 0;
};

// Writes nothing if the segment has none of the cells.
absl::Status SliceSegment(const Segment& segment, std::span<const int> columns, RowRange rows, const ByteSink& sink) {
  std::vector<size_t> places;
  std::vector<int> kept;
  for (size_t place = 0; place < segment.columns().size(); ++place) {
    if (!std::ranges::binary_search(columns, segment.columns()[place])) continue;
    places.push_back(place);
    kept.push_back(static_cast<int>(segment.columns()[place]));
  }
  CellCopier copier(sink);
  std::vector<std::pair<RowIndex, std::vector<Placement>>> batches;
  RowIndex end = segment.first_row();
  for (std::int64_t batch = 0; !kept.empty() && batch < segment.batches() && end < rows.end(); ++batch) {
    const RowIndex first = end;
    end += segment.At(batch, 0).rows();
    if (end <= rows.first) continue;
    const RowIndex start = std::max(first, rows.first);
    auto& [count, placements] = batches.emplace_back(std::min(end, rows.end()) - start, std::vector<Placement>());
    for (const size_t place : places) {
      ASSIGN_OR_RETURN(placements.emplace_back(), copier.Copy(segment.At(batch, place), {start - first, count}));
    }
  }
  if (batches.empty()) return absl::OkStatus();
  SegmentWriter writer(kept, sink, copier.size());
  for (const auto& [count, placements] : batches) writer.AddWritten(count, placements);
  return writer.Finish();
}

}  // namespace

absl::Status WriteSlice(const StoredTable& table, std::span<const int> columns, RowRange rows, const ByteSink& sink) {
  std::vector<std::int64_t> index;
  for (const Segment& segment : table.segments()) {
    std::int64_t size = 0;
    RETURN_IF_ERROR(SliceSegment(segment, columns, rows, [&](std::string_view bytes) {
      size += std::ssize(bytes);
      return sink(bytes);
    }));
    if (size > 0) index.insert(index.end(), {std::max<RowIndex>(0, segment.first_row() - rows.first), size});
  }
  index.insert(index.end(), {std::ssize(index) / 2, rows.count});
  return CellCopier(sink).Append(index.data(), std::ssize(index));
}

std::shared_ptr<const StoredTable> ReadSlice(std::shared_ptr<const v1::Dataset> dataset, std::string_view bytes,
                                             const std::shared_ptr<const void>& owner) {
  const auto* counts = reinterpret_cast<const std::int64_t*>(bytes.data() + bytes.size()) - 2;
  std::vector<Segment> segments;
  for (const std::int64_t* entry = counts - (2 * counts[0]); entry != counts; entry += 2) {
    segments.emplace_back(bytes.substr(0, entry[1]), owner, entry[0]);
    bytes.remove_prefix(entry[1]);
  }
  return std::make_shared<const StoredTable>(std::move(dataset), counts[1], std::move(segments));
}

}  // namespace akin
