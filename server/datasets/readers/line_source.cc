#include "server/datasets/readers/line_source.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/text.h"

namespace akin {

size_t LineEnd(std::string_view text, size_t position) {
  // In windows, since either character may be absent from the whole of a large file.
  constexpr size_t kWindow = 1024;
  for (; position < text.size(); position += kWindow) {
    const std::string_view window = text.substr(position, kWindow);
    const size_t feed = window.find('\n');
    const size_t end = std::min(feed, window.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return position + end;
  }
  return text.size();
}

size_t NextLine(std::string_view text, size_t line_end) {
  return std::min(text.size(), line_end + (text.substr(line_end, 2) == "\r\n" ? 2 : 1));
}

std::string_view TakeWord(std::string_view& line) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  const auto* const start = std::ranges::find_if_not(line, blank);
  const auto* const end = std::find_if(start, line.end(), blank);
  line = {end, line.end()};
  return {start, end};
}

LineSource::LineSource(const Input& input) : RecordSource(input) {
  const std::string_view text = input.bytes;
  size_t begin = text.starts_with("\ufeff") ? 3 : 0;
  for (int line = 0; line < input.options.skip_lines() && begin < text.size(); ++line) {
    begin = NextLine(text, LineEnd(text, begin));
  }
  mutable_outline().records = {static_cast<std::int64_t>(begin), std::ssize(text)};
}

std::int64_t LineSource::ChunkEnd(std::int64_t /*begin*/, std::int64_t target) const {
  const std::string_view text = input().bytes.substr(0, target + kMaxRecordBytes + 4);
  return static_cast<std::int64_t>(NextLine(text, LineEnd(text, target)));
}

std::string LineSource::Place(std::int64_t position) const {
  const std::string_view text = input().bytes.substr(0, position);
  std::int64_t line = 1;
  for (size_t end = LineEnd(text, 0); end < text.size(); end = LineEnd(text, NextLine(text, end))) ++line;
  return fmt::format("{} line {}", input().name, line);
}

absl::Status LineSource::CheckEncoding(Chunk chunk) const {
  const std::string_view text = input().bytes.substr(0, chunk.end);
  const auto valid = [&](size_t begin, size_t end) {
    return simdjson::validate_utf8(text.data() + begin, end - begin);
  };
  if (valid(chunk.begin, chunk.end)) return absl::OkStatus();
  size_t line = chunk.begin;
  while (valid(line, LineEnd(text, line))) line = NextLine(text, LineEnd(text, line));
  const auto position = static_cast<std::int64_t>(line);
  if (LineEnd(text, line) - line > kMaxRecordBytes) return RecordTooLong(position);
  return Invalid(position,
                 "the text is not UTF-8. Save it as UTF-8, or name its encoding, as in --encoding windows-1252.");
}

absl::Status LineSource::RecordTooLong(std::int64_t position) const {
  return PastLimit(position, fmt::format("the row is longer than the limit of {} MiB.", kMaxRecordBytes >> 20));
}

absl::Status LineSource::ForEachLine(Chunk chunk,
                                     absl::FunctionRef<absl::Status(std::string_view, std::int64_t)> visit) const {
  RETURN_IF_ERROR(CheckEncoding(chunk));
  const std::string_view text = input().bytes.substr(0, chunk.end);
  for (std::int64_t start = chunk.begin; start < chunk.end;) {
    const size_t end = LineEnd(text.substr(0, start + kMaxRecordBytes + 1), start);
    if (end - start > kMaxRecordBytes) return RecordTooLong(start);
    const std::string_view line = Trimmed(text.substr(start, end - start));
    if (!line.empty()) RETURN_IF_ERROR(visit(line, start));
    start = static_cast<std::int64_t>(NextLine(text, end));
  }
  return absl::OkStatus();
}

}  // namespace akin
