#include "server/datasets/readers/csv_layout.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "proto/status/macros.h"
#include "server/datasets/columns/dates.h"
#include "server/datasets/columns/missing.h"
#include "server/datasets/columns/numbers.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/readers/csv_cursor.h"
#include "server/datasets/readers/line_source.h"

namespace akin {
namespace {

enum class Look : std::uint8_t { kMissing, kValue, kWord };

// One of the first records that are not blank.
struct SampleRow {
  int width() const { return static_cast<int>(cells.size()); }
  int filled() const { return width() - static_cast<int>(std::ranges::count(cells, "")); }
  bool comment() const { return cells.front().starts_with('#'); }
  bool has_values() const { return std::ranges::count(looks, Look::kValue) > 0; }
  Look look(int column) const { return column < width() ? looks[column] : Look::kMissing; }

  std::int64_t start = 0;
  std::int64_t end = 0;
  bool after_blank = false;
  std::vector<std::string> cells;
  std::vector<Look> looks;
};

using SampleRows = std::span<const SampleRow>;

// The first records, as one delimiter splits them.
struct Sample {
  char delimiter = ',';
  std::vector<SampleRow> rows;
  int width = 0;         // The most common.
  double agreement = 0;  // The share of rows with that width.
  double values = 0;     // The share of cells that are numbers, dates or vectors.
  bool broken = false;   // Whether an error cut it short.
};

Look LookOf(std::string_view cell, const MissingSpellings& missing) {
  if (missing.AmongValues(cell)) return Look::kMissing;
  std::vector<double> vector;
  const bool value = ParsePlainNumber(cell) || ParseDate(cell) || ParseWrittenNumber(cell) || ParseVector(cell, vector);
  return value ? Look::kValue : Look::kWord;
}

Sample TakeSample(const Input& input, std::int64_t begin, char delimiter) {
  constexpr size_t kRows = 100;
  constexpr int kCells = 20'000;
  const MissingSpellings missing({input.options.missing_values().begin(), input.options.missing_values().end()});
  Sample sample{.delimiter = delimiter};
  CsvCursor cursor(input.bytes, begin, delimiter);
  std::map<int, int> widths;
  double cells = 0;
  for (bool after_blank = false; sample.rows.size() < (cells < kCells ? kRows : 5);) {
    const CsvCursor::Step step = cursor.Next();
    sample.broken = step != CsvCursor::Step::kRecord && step != CsvCursor::Step::kEnd;
    if (step != CsvCursor::Step::kRecord) break;
    const bool blank = std::ranges::all_of(cursor.cells(), [](const Field& cell) { return cell.text.empty(); });
    if (!blank) {
      SampleRow& row = sample.rows.emplace_back(cursor.record_start(), cursor.record_end(), after_blank);
      for (const Field& cell : cursor.cells()) {
        row.cells.emplace_back(Utf8Prefix(cell.text, 2048));
        row.looks.push_back(LookOf(cell.text, missing));
      }
      if (delimiter == ' ' && row.width() > 1 && row.cells.front() == "#") {  // One mark, rather than a cell.
        row.cells.erase(row.cells.begin());
        row.looks.erase(row.looks.begin());
        row.cells.front().insert(0, "# ");
      }
      cells += row.width();
      sample.values += static_cast<double>(std::ranges::count(row.looks, Look::kValue));
      if (!row.comment() || row.width() > 1) ++widths[row.width()];
    }
    after_blank = blank;
  }
  sample.values /= std::max(cells, 1.0);
  int counted = 0;
  for (const auto& [width, count] : widths) {
    counted += count;
    if (count >= sample.agreement) std::tie(sample.width, sample.agreement) = std::pair(width, count);
  }
  sample.agreement /= std::max(counted, 1);
  return sample;
}

// The delimiter that splits the most rows alike, and among equals into the most values.
Sample FindDelimiter(const Input& input, std::int64_t begin) {
  const std::string_view start = input.bytes.substr(begin, 1 << 20);
  std::optional<Sample> best;
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    if (start.find(delimiter) == std::string_view::npos || (delimiter == ' ' && best)) continue;
    Sample sample = TakeSample(input, begin, delimiter);
    if (sample.width < 2 || (delimiter == ' ' && (sample.values < 0.5 || sample.agreement < 0.5))) continue;
    if (!best || sample.agreement > best->agreement ||
        (sample.agreement == best->agreement && delimiter != ',' && sample.values > best->values) ||
        (sample.agreement == best->agreement && sample.values > 2 * best->values)) {
      best = std::move(sample);
    }
  }
  if (best && best->delimiter != ' ') return *std::move(best);
  Sample whole = TakeSample(input, begin, input.name.ends_with(".tsv") || input.name.ends_with(".txt") ? '\t' : ',');
  return best && whole.values < 0.5 ? *std::move(best) : std::move(whole);
}

absl::StatusOr<Sample> SampleOf(const Input& input, std::int64_t begin) {
  std::string_view given = input.options.delimiter();
  const size_t line_end = LineEnd(input.bytes.substr(0, begin + 16), begin);
  if (std::string_view line = input.bytes.substr(begin, line_end - begin); TakePrefix(line, "sep=") && !line.empty()) {
    if (given.empty()) given = line.substr(0, 1);  // Excel's hint.
    begin = static_cast<std::int64_t>(NextLine(input.bytes, line_end));
  }
  if (given.empty()) return FindDelimiter(input, begin);
  if (given == "tab" || given == "\\t") given = "\t";
  if (given.size() != 1 || !absl::ascii_isascii(given.front()) || given.find_first_of("\"\r\n") == 0) {
    return absl::InvalidArgumentError(
        fmt::format("--delimiter takes one ASCII character other than a quote, or \"tab\", not {}.", Quoted(given)));
  }
  return TakeSample(input, begin, given.front());
}

bool HoldsValues(SampleRows rows, int column) {
  const auto count = [&](Look look) {
    return std::ranges::count_if(rows, [&](const SampleRow& row) { return row.look(column) == look; });
  };
  return count(Look::kValue) > count(Look::kWord);
}

// The number of columns of values that have `look` in the first of `rows`.
int CountAboveValues(SampleRows rows, Look look) {
  int count = 0;
  for (int column = 0; column < rows.front().width(); ++column) {
    count += rows.front().look(column) == look && HoldsValues(rows.subspan(1), column) ? 1 : 0;
  }
  return count;
}

// Whether the first of `rows` is clearly a header, and the `above` rows only a title, comments or group names.
bool IsHeaderBelowTitle(SampleRows above, SampleRows rows, int width) {
  const SampleRow& header = rows.front();
  if (header.width() != width || header.filled() < 2 || rows.size() < 2) return false;
  const bool over_values = CountAboveValues(rows, Look::kWord) > 0;
  if (header.has_values() && !header.after_blank && !over_values) return false;
  return std::ranges::all_of(above, [&](const SampleRow& row) {
    if (row.comment() && !row.has_values() && (over_values || row.width() != width)) return true;
    if (row.width() == width && row.filled() == width - 1 && row.cells.front().empty())
      return false;  // Above an index.
    if (row.filled() >= header.filled() || (row.width() == width && row.has_values() && row.filled() > 2)) return false;
    return over_values || (row.filled() == 1 && (header.after_blank || row.width() == width || width > 2));
  });
}

// The number of rows above the table.
size_t CountTitleRows(const Sample& sample) {
  constexpr size_t kMaxTitleRows = 50;
  const SampleRows rows = sample.rows;
  size_t comments = 0;
  while (comments + 1 < rows.size() && rows[comments].comment() && rows[comments].width() != sample.width) ++comments;
  for (size_t top = comments + 1; top < std::min(rows.size(), kMaxTitleRows); ++top) {
    const bool may_be_header = CountAboveValues(rows.subspan(top), Look::kValue) == 0 || rows[top].after_blank;
    if (may_be_header && IsHeaderBelowTitle(rows.first(top), rows.subspan(top), sample.width)) return top;
  }
  return comments;
}

// Whether a row's values ascend, as years or wavelengths in a header do.
bool Ascends(const SampleRow& row) {
  std::vector<double> values;
  for (const std::string& cell : row.cells) {
    if (const auto number = ParsePlainNumber(cell)) {
      values.push_back(number->value);
    } else if (const auto date = ParseDate(cell); date && date->Unambiguous()) {
      values.push_back(*date->Unambiguous());
    }
  }
  const auto year = [](double value) { return value >= 1800 && value <= 2200 && value == std::floor(value); };
  return (values.size() >= 6 || (values.size() >= 2 && std::ranges::all_of(values, year))) &&
         std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

// Whether a row is 0, 1, 2..., as pandas writes above an array, after an empty cell if it adds row numbers.
bool CountsColumns(const SampleRow& row) {
  const int skipped = row.cells.front().empty() ? 1 : 0;
  for (int i = skipped; i < row.width(); ++i) {
    if (row.cells[i] != std::to_string(i - skipped)) return false;
  }
  return row.width() > 1;
}

bool NamesKnownColumn(const SampleRow& row, const v1::Dataset& schema) {
  const absl::flat_hash_set<std::string_view> cells(row.cells.begin(), row.cells.end());
  return std::ranges::any_of(schema.columns(), [&](const v1::Column& column) {
    return !ParsePlainNumber(column.name()) && cells.contains(column.name());
  });
}

// Whether the first of `rows` has words or dashes above values, and nothing else.
bool StartsWithUnits(SampleRows rows) {
  if (rows.size() < 3) return false;
  const SampleRow& first = rows.front();
  int units = 0;
  for (int column = 0; column < first.width(); ++column) {
    const std::string& cell = first.cells[column];
    if (cell.empty()) continue;
    const bool above_values = HoldsValues(rows.subspan(1), column);
    if (cell != "-" && (first.look(column) != Look::kWord || !above_values)) return false;
    units += above_values ? 1 : 0;
  }
  return units >= 2;
}

bool RecursBelow(SampleRows rows) {
  for (int column = 0; column < rows.front().width(); ++column) {
    const std::string& top = rows.front().cells[column];
    const auto same = [&](const SampleRow& row) { return column < row.width() && row.cells[column] == top; };
    if (!top.empty() && std::ranges::any_of(rows.subspan(1), same)) return true;
  }
  return false;
}

// Whether a cell is more like a sentence than a name. Beside other columns, a question may well be a survey's heading.
bool HoldsProse(const SampleRow& row) {
  if (row.width() == 1) return CountWordBreaks(row.cells.front()) >= 2;
  return std::ranges::any_of(
      row.cells, [](const std::string& cell) { return CountWordBreaks(cell) >= 3 && !cell.ends_with('?'); });
}

// As in a table with a column for each hour.
bool HasTimeAboveNumber(const SampleRow& top, const SampleRow& next) {
  for (int column = 0; column < top.width(); ++column) {
    if (ParseTime(top.cells[column]) && next.look(column) == Look::kValue && !ParseTime(next.cells[column]))
      return true;
  }
  return false;
}

// Nothing, if it is in doubt.
std::optional<bool> StartsWithHeader(SampleRows rows, const v1::Dataset* schema) {
  const SampleRow& first = rows.front();
  const SampleRows body = rows.subspan(1);
  if (schema != nullptr && NamesKnownColumn(first, *schema)) return true;
  if (body.empty()) return !first.has_values();
  const int words = CountAboveValues(rows, Look::kWord);
  const int values = CountAboveValues(rows, Look::kValue);
  if ((values == 0 && words > 0) || HasTimeAboveNumber(first, body.front())) return true;
  if (values == 0) return RecursBelow(rows) || HoldsProse(first) ? std::nullopt : std::optional(true);
  if (CountsColumns(first)) {
    const auto whole = [](const std::string& cell) { return std::ranges::all_of(cell, IsDigit); };
    const bool like_body = std::ranges::all_of(body.front().cells, whole) && first.width() < 6;
    return like_body ? std::nullopt : std::optional(true);
  }
  if (words > values) return true;
  const bool ascends = Ascends(first) && std::ranges::count_if(body, Ascends) * 2 <= std::ssize(body);
  if (words > 0 && ascends) return true;
  return words > 0 || ascends ? std::nullopt : std::optional(false);
}

}  // namespace

bool HoldsTextLines(const Input& input) {
  const v1::FileOptions& options = input.options;
  const bool named_so = absl::EndsWithIgnoreCase(input.name, ".txt") || absl::EndsWithIgnoreCase(input.name, ".txt.gz");
  if (!named_so || options.format() != v1::FILE_FORMAT_UNSPECIFIED || !options.delimiter().empty() ||
      options.header() || options.has_skip_lines()) {
    return false;
  }
  const std::string_view start = input.bytes.substr(0, 1 << 16);
  const Sample table = FindDelimiter(input, start.starts_with("\ufeff") ? 3 : 0);
  if (input.schema != nullptr && !table.rows.empty() && !options.has_header() &&
      NamesKnownColumn(table.rows.front(), *input.schema)) {
    return false;
  }
  // New rows are read as the dataset's were, however few and short they are.
  if (input.schema != nullptr && input.schema->columns_size() == 1 && input.schema->columns(0).name() == kTextColumn) {
    return true;
  }
  int lines = 0;
  int sentences = 0;
  for (size_t at = 0; at < start.size(); at = NextLine(start, LineEnd(start, at))) {
    const std::string_view line = Trimmed(start.substr(at, LineEnd(start, at) - at));
    if (line.empty()) continue;
    ++lines;
    sentences += CountWordBreaks(line) >= 2 ? 1 : 0;
    if (sentences == 0 && !options.has_header()) return false;  // The first line may be a header.
  }
  const bool splits_evenly = table.width > 1 && table.agreement >= 0.9;
  return 2 * sentences > lines && !splits_evenly && table.values < 0.25;
}

absl::StatusOr<Outline> FindCsvLayout(const RecordSource& source) {
  const Input& input = source.input();
  Outline outline = source.outline();
  ASSIGN_OR_RETURN(const Sample sample, SampleOf(input, outline.records.begin));
  outline.delimiter = sample.delimiter;
  if (sample.rows.empty()) return sample.broken ? absl::StatusOr<Outline>(outline) : NoRowsError(input);

  const bool all_rows = input.options.has_skip_lines() || (input.options.has_header() && !input.options.header());
  const size_t titles = all_rows ? 0 : CountTitleRows(sample);
  const SampleRows rows = SampleRows(sample.rows).subspan(titles);
  const SampleRow& first = rows.front();
  if (titles > 0) outline.notes.push_back(fmt::format("{}: the table starts here.", source.Place(first.start)));

  const std::optional<bool> header =
      input.options.has_header() ? input.options.header() : StartsWithHeader(rows, input.schema);
  if (!header) {
    return source.Invalid(first.start, "this may be the header or the first row. Pass --header yes or --header no.");
  }
  outline.named = *header;
  outline.records.begin = *header ? first.end : first.start;
  if (!*header && !input.options.has_header()) {
    outline.notes.push_back(fmt::format("{}: read as a row, not as a header.", source.Place(first.start)));
  }

  if (*header && !input.options.has_header() && StartsWithUnits(rows.subspan(1))) {
    outline.records.begin = rows[1].end;
    outline.notes.push_back(fmt::format("{}: a row of units, left out.", source.Place(rows[1].start)));
  }

  int width = first.width();
  const auto empty_at_end = [&](const SampleRow& row) { return row.width() < width || row.cells[width - 1].empty(); };
  while (std::ranges::all_of(rows, empty_at_end)) --width;
  outline.columns.resize(width);
  for (int i = 0; *header && i < width; ++i) {
    std::string_view name = first.cells[i];
    if (i == 0) TakePrefix(name, "# ");  // As numpy.savetxt writes a header.
    outline.columns[i].set_name(std::string(name));
  }
  return outline;
}

}  // namespace akin
