#include "server/datasets/readers/record_source.h"

#include <fmt/core.h>
#include <oneapi/tbb/parallel_pipeline.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/text.h"
#include "server/engine/core/parallel.h"

namespace akin {

absl::Status RecordSource::Invalid(std::int64_t position, std::string_view problem) const {
  return absl::InvalidArgumentError(fmt::format("{}: {}", Place(position), problem));
}

absl::Status RecordSource::PastLimit(std::int64_t position, std::string_view problem) const {
  return absl::OutOfRangeError(fmt::format("{}: {}", Place(position), problem));
}

Chunk RecordSource::ChunkAt(std::int64_t begin) const {
  // Small enough to stay in cache, yet with enough cells of each column to be worth indexing.
  const std::int64_t target = begin + std::max<std::int64_t>(1 << 20, std::ssize(outline_.columns) * 512);
  const std::int64_t end = outline_.records.end;
  return {begin, target >= end ? end : std::min(end, ChunkEnd(begin, target))};
}

absl::Status RecordSource::Scan(absl::FunctionRef<absl::StatusOr<InOrder>(Chunk)> work) const {
  Chunk next = ChunkAt(outline_.records.begin);
  if (next.end == outline_.records.end) {
    ASSIGN_OR_RETURN(const InOrder finish, work(next));
    return finish();
  }

  using Worked = std::pair<Chunk, absl::StatusOr<InOrder>>;
  absl::Status status;
  std::atomic<bool> failed = false;
  const auto split = [&](tbb::flow_control& control) {
    if (failed || next.begin == next.end) control.stop();
    return std::exchange(next, ChunkAt(next.end));
  };
  const auto finish = [&](const Worked& worked) {
    const auto& [chunk, in_order] = worked;
    if (status.ok()) status = input_.run.Check();
    if (status.ok()) status = in_order.ok() ? (*in_order)() : in_order.status();
    failed = !status.ok();
    if (input_.release) input_.release(input_.bytes.substr(chunk.begin, chunk.end - chunk.begin));
  };
  tbb::parallel_pipeline(2 * static_cast<size_t>(AvailableThreads()),
                         tbb::make_filter<void, Chunk>(tbb::filter_mode::serial_in_order, split) &
                             tbb::make_filter<Chunk, Worked>(tbb::filter_mode::parallel,
                                                             [&](Chunk chunk) { return Worked(chunk, work(chunk)); }) &
                             tbb::make_filter<Worked, void>(tbb::filter_mode::serial_in_order, finish));
  return status;
}

v1::Column TypedColumn(std::string_view name, v1::ColumnType type, int width, v1::ColumnRole role) {
  v1::Column column;
  column.set_name(std::string(name));
  column.set_type(type);
  column.set_width(width);
  column.set_role(role);
  return column;
}

absl::Status CheckFileOptions(const v1::FileOptions& options) {
  if (!v1::DecimalMark_IsValid(options.decimal_mark()) || !v1::DateOrder_IsValid(options.date_order())) {
    return absl::InvalidArgumentError("--decimal takes point or comma, and --date-order takes dmy, mdy or ymd.");
  }
  if (options.skip_lines() < 0) return absl::InvalidArgumentError("--skip-lines must not be negative.");
  if (options.missing_values_size() > kMaxMissingSpellings) {
    return absl::OutOfRangeError(fmt::format("--missing takes at most {} spellings.", kMaxMissingSpellings));
  }
  return absl::OkStatus();
}

std::string NameOfPart(const v1::UploadPart& part, std::string_view otherwise) {
  return Printable(part.file_name().empty() ? otherwise : part.file_name(), 400);
}

absl::Status NoRowsError(const Input& input) {
  return absl::InvalidArgumentError(fmt::format("{} has no rows.", input.name));
}

}  // namespace akin
