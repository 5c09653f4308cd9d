#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/numbers.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/readers/csv_cursor.h"
#include "server/datasets/readers/csv_layout.h"
#include "server/datasets/readers/formats.h"
#include "server/datasets/readers/line_source.h"

namespace akin {
namespace {

bool AllEmpty(std::span<const Field> cells) {
  return std::ranges::all_of(cells, [](const Field& cell) { return cell.text.empty(); });
}

// A cell's value under each decimal mark, or zeros.
std::array<double, 2> BothReadings(const Field& cell) {
  const WrittenNumber number = ParseWrittenNumber(cell.text).value_or(WrittenNumber{});
  const double with_point = number.with_point.value_or(number.with_comma.value_or(0));
  return {with_point, number.with_comma.value_or(with_point)};
}

// A column's numbers under one decimal mark.
struct Tally {
  void Add(double value) {
    sum += value;
    largest = std::max(largest, std::abs(value));
  }
  bool AddsUpTo(double total) const { return sum != 0 && std::abs(sum - total) <= 1e-4 * std::abs(sum); }
  bool IsDwarfedBy(double total) const { return largest > 0 && std::abs(total) > 2 * largest; }

  double sum = 0;
  double largest = 0;
};

class CsvSource final : public LineSource {
 public:
  using LineSource::LineSource;

  absl::Status Open() {
    ASSIGN_OR_RETURN(mutable_outline(), FindCsvLayout(*this));
    RETURN_IF_ERROR(CheckEncoding({0, outline().records.begin}));
    // With no columns the very first record is broken, and reading it says how.
    if (outline().columns.empty())
      return Read(ChunkAt(outline().records.begin), [](auto...) { return absl::OkStatus(); });
    return LeaveOutTotals();
  }

  std::int64_t ChunkEnd(std::int64_t begin, std::int64_t target) const override {
    const std::int64_t line_end = LineSource::ChunkEnd(begin, target);
    if (input().bytes.substr(begin, line_end - begin).find('"') == std::string_view::npos) return line_end;
    CsvCursor cursor(input().bytes, begin, outline().delimiter);
    while (cursor.record_end() < target) {
      // The chunk then holds enough of a broken record for Read to find the same fault.
      if (cursor.Next() != CsvCursor::Step::kRecord) {
        return LineSource::ChunkEnd(begin, std::min(cursor.record_start() + kMaxRecordBytes, outline().records.end));
      }
    }
    return cursor.record_end();
  }

  absl::Status Read(Chunk chunk, Visitor visit) const override {
    RETURN_IF_ERROR(CheckEncoding(chunk));
    const size_t width = outline().columns.size();
    CsvCursor cursor(input().bytes.substr(0, chunk.end), chunk.begin, outline().delimiter);
    CsvCursor::Step step = cursor.Next();
    for (; step == CsvCursor::Step::kRecord; step = cursor.Next()) {
      const std::span<const Field> cells = cursor.cells();
      if (AllEmpty(cells)) {
        // Among several columns, a blank line is no row at all.
        if (cells.size() > 1 || width == 1) RETURN_IF_ERROR(visit({}, cursor.record_start()));
        continue;
      }
      if (cells.size() < width || !AllEmpty(cells.subspan(width))) return Ragged(cursor);
      RETURN_IF_ERROR(visit(cells.first(width), cursor.record_start()));
    }
    return StatusOfStep(step, cursor.record_start());
  }

 private:
  absl::Status Ragged(const CsvCursor& cursor) const {
    const size_t cells = cursor.cells().size();
    return Invalid(
        cursor.record_start(),
        fmt::format("the row has {} cell{}, but the {} has {}. Fix the row. If cells are not separated by {}, "
                    "pass --delimiter; if the table starts further down, pass --skip-lines.",
                    cells, cells == 1 ? "" : "s", outline().named ? "header" : "first row", outline().columns.size(),
                    outline().delimiter == '\t' ? "tabs" : Quoted({&outline().delimiter, 1})));
  }

  absl::Status StatusOfStep(CsvCursor::Step step, std::int64_t position) const {
    switch (step) {
      case CsvCursor::Step::kUnclosedQuote:
        return Invalid(position,
                       "a quote opens a cell and is not closed at its end. Close it, and write \"\" for a "
                       "quote inside a quoted cell.");
      case CsvCursor::Step::kTooLong:
        return RecordTooLong(position);
      case CsvCursor::Step::kTooWide:
        return PastLimit(position, fmt::format("the row has more than the limit of {} columns. Save so wide a matrix "
                                               "as .npy or svmlight.",
                                               kMaxColumns));
      default:
        return absl::OkStatus();
    }
  }

  // A last row that is called "Total" and holds the sum of a column is no data. One that holds no sum, yet dwarfs the
  // other rows, is in doubt.
  absl::Status LeaveOutTotals() {
    constexpr auto kTotals = std::to_array<std::string_view>({"total", "totals", "total:", "grand total", "sum"});
    const Chunk records = outline().records;
    const std::string_view text = input().bytes;
    const size_t last = text.find_last_not_of(std::string(" \t\r\n\"") + outline().delimiter);
    const auto start = static_cast<std::int64_t>(text.find_last_of("\r\n", last) + 1);
    CsvCursor cursor(text, start, outline().delimiter);
    if (start <= records.begin || cursor.Next() != CsvCursor::Step::kRecord) return absl::OkStatus();
    const std::span<const Field> totals = cursor.cells();
    if (std::ranges::none_of(totals, [&](const Field& cell) { return IsOneOf(cell.text, kTotals); })) {
      return absl::OkStatus();
    }

    std::vector<std::array<Tally, 2>> tallies(std::min(totals.size(), outline().columns.size()));
    const absl::Status whole_records = Read({records.begin, start}, [&](std::span<const Field> cells, std::int64_t) {
      for (size_t i = 0; i < std::min(tallies.size(), cells.size()); ++i) {
        const auto [with_point, with_comma] = BothReadings(cells[i]);
        tallies[i][0].Add(with_point);
        tallies[i][1].Add(with_comma);
      }
      return input().run.Check();
    });
    return whole_records.ok() ? JudgeTotals(totals, tallies, start) : input().run.Check();
  }

  absl::Status JudgeTotals(std::span<const Field> totals, std::span<const std::array<Tally, 2>> tallies,
                           std::int64_t start) {
    bool dwarfs = false;
    for (size_t i = 0; i < tallies.size(); ++i) {
      const auto [with_point, with_comma] = BothReadings(totals[i]);
      if (tallies[i][0].AddsUpTo(with_point) || tallies[i][1].AddsUpTo(with_comma)) {
        mutable_outline().records.end = start;
        mutable_outline().notes.push_back(fmt::format("{}: a row of totals, left out.", Place(start)));
        return absl::OkStatus();
      }
      dwarfs = dwarfs || tallies[i][0].IsDwarfedBy(with_point) || tallies[i][1].IsDwarfedBy(with_comma);
    }
    if (!dwarfs) return absl::OkStatus();
    return Invalid(start,
                   "this looks like a row of totals, but the rows above do not add up to it. Delete the line, or if it "
                   "is data, move it up.");
  }
};

}  // namespace

OpenedSource OpenCsv(const Input& input) {
  auto source = std::make_unique<CsvSource>(input);
  RETURN_IF_ERROR(source->Open());
  return source;
}

}  // namespace akin
