#include "server/datasets/readers/csv_cursor.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/readers/line_source.h"

namespace akin {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

size_t ClosingQuote(std::string_view text, size_t opening) {
  size_t quote = text.find('"', opening + 1);
  while (quote != kNowhere && text.substr(quote, 2) == "\"\"") quote = text.find('"', quote + 2);
  return quote;
}

constexpr size_t kMaskBytes = 64;

// A bit for each of `count` bytes, set where it is `wanted`. Compares eight at a time, so it may read and mark more.
std::uint64_t MaskOf(const char* bytes, size_t count, char wanted) {
  constexpr std::uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f;
  const std::uint64_t pattern = std::uint64_t{0x0101010101010101} * static_cast<unsigned char>(wanted);
  std::uint64_t mask = 0;
  for (size_t at = 0; at < count; at += 8) {
    std::uint64_t lanes = 0;
    std::memcpy(&lanes, bytes + at, 8);
    lanes ^= pattern;
    const std::uint64_t zeros = ~(((lanes & kLowBits) + kLowBits) | lanes | kLowBits);
    mask |= ((zeros * 0x0002040810204081) >> 56) << at;  // Gathers each byte's top bit.
  }
  return mask;
}

}  // namespace

CsvCursor::Step CsvCursor::Next() {
  start_ = next_;
  if (start_ >= text_.size()) return Step::kEnd;
  count_ = 0;
  const std::string_view text = text_.substr(0, start_ + kMaxRecordBytes + 2);
  const size_t line_end = LineEnd(text, start_);
  const std::string_view line = text.substr(start_, line_end - start_);
  Step step = Step::kRecord;
  if (delimiter_ != ' ' && line.find('"') == kNowhere) {
    SplitPlain(line);
    next_ = NextLine(text, line_end);
  } else {
    step = SplitQuoted(text, line_end);
  }
  if (count_ > kMaxColumns) return Step::kTooWide;
  return next_ - start_ > kMaxRecordBytes ? Step::kTooLong : step;
}

inline void CsvCursor::Add(std::string_view cell) {
  if (count_ == cells_.size()) cells_.emplace_back();
  const auto maybe_blank = [](char c) { return static_cast<signed char>(c) <= ' '; };
  const bool padded = !cell.empty() && (maybe_blank(cell.front()) || maybe_blank(cell.back()));
  cells_[count_++].text = padded ? Trimmed(cell) : cell;
}

void CsvCursor::SplitPlain(std::string_view line) {
  size_t start = 0;
  for (size_t block = 0; block < line.size() && count_ <= kMaxColumns; block += kMaskBytes) {
    const char* bytes = line.data() + block;
    std::array<char, kMaskBytes> padded;
    if (std::cmp_less(text_.data() + text_.size() - bytes, kMaskBytes)) {
      padded.fill(0);
      line.copy(padded.data(), kMaskBytes, block);
      bytes = padded.data();
    }
    std::uint64_t ends = MaskOf(bytes, std::min(kMaskBytes, line.size() - block), delimiter_);
    if (const size_t left = line.size() - block; left < kMaskBytes) ends &= (std::uint64_t{1} << left) - 1;
    for (; ends != 0; ends &= ends - 1) {
      const size_t end = block + std::countr_zero(ends);
      Add({line.data() + start, end - start});
      start = end + 1;
    }
  }
  Add(line.substr(start));
}

CsvCursor::Step CsvCursor::SplitQuoted(std::string_view text, size_t line_end) {
  unescaped_.clear();
  for (size_t at = SkipPadding(text, start_); count_ <= kMaxColumns; at = SkipPadding(text, at + 1)) {
    size_t end = CellEnd(text.substr(0, line_end), at);
    std::string_view cell = text.substr(at, end - at);
    if (cell.starts_with('"')) {
      const size_t closing = ClosingQuote(text, at);
      if (closing == kNowhere) return Step::kUnclosedQuote;
      const size_t last_line_end = closing < line_end ? line_end : LineEnd(text, closing);
      const size_t quoted_end = CellEnd(text.substr(0, last_line_end), closing);
      if (Trimmed(text.substr(closing + 1, quoted_end - closing - 1)).empty()) {
        cell = Unescape(text.substr(at + 1, closing - at - 1));
      } else if (closing < line_end) {
        cell = text.substr(at, quoted_end - at);  // Prose that opens with a quotation.
      } else {
        return Step::kUnclosedQuote;
      }
      end = quoted_end;
      line_end = last_line_end;
    }
    Add(cell);
    at = end;
    if ((delimiter_ == ' ' ? SkipPadding(text, at) : at) == line_end) break;
  }
  next_ = NextLine(text, line_end);
  return Step::kRecord;
}

size_t CsvCursor::SkipPadding(std::string_view text, size_t at) const {
  while (at < text.size() && (text[at] == ' ' || (text[at] == '\t' && delimiter_ != '\t'))) ++at;
  return at;
}

size_t CsvCursor::CellEnd(std::string_view line, size_t at) const {
  return std::min(delimiter_ == ' ' ? line.find_first_of(" \t", at) : line.find(delimiter_, at), line.size());
}

std::string_view CsvCursor::Unescape(std::string_view quoted) {
  if (quoted.find('"') == kNowhere && quoted.find('\r') == kNowhere) return quoted;
  return unescaped_.emplace_back(absl::StrReplaceAll(ForAbsl(quoted), {{"\"\"", "\""}, {"\r\n", "\n"}, {"\r", "\n"}}));
}

}  // namespace akin
