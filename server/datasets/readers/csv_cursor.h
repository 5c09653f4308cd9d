#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/datasets/columns/field.h"

namespace akin {

// Splits delimited text into records of trimmed cells, after RFC 4180. A quote counts only at the start of a cell.
class CsvCursor {
 public:
  enum class Step : std::uint8_t { kRecord, kEnd, kUnclosedQuote, kTooLong, kTooWide };

  // A record starts at `position`. A space as `delimiter` stands for any run of spaces and tabs.
  CsvCursor(std::string_view text, std::int64_t position, char delimiter)
      : text_(text), delimiter_(delimiter), next_(position) {}

  // Moves to the next record, which may be a blank line. Nothing follows an error.
  Step Next();

  // Valid until the next step.
  std::span<const Field> cells() const { return {cells_.data(), count_}; }
  std::int64_t record_start() const { return static_cast<std::int64_t>(start_); }
  std::int64_t record_end() const { return static_cast<std::int64_t>(next_); }

 private:
  void Add(std::string_view cell);
  void SplitPlain(std::string_view line);
  Step SplitQuoted(std::string_view text, size_t line_end);
  size_t SkipPadding(std::string_view text, size_t at) const;
  size_t CellEnd(std::string_view line, size_t at) const;
  std::string_view Unescape(std::string_view quoted);

  std::string_view text_;
  char delimiter_;
  size_t start_ = 0;
  size_t next_;
  std::vector<Field> cells_;
  size_t count_ = 0;
  std::deque<std::string> unescaped_;
};

}  // namespace akin
