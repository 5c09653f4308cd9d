#include "server/datasets/columns/text.h"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>

namespace akin {

std::string_view Trimmed(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  do {
    while (!text.empty() && blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  } while (TakePrefix(text, "\u00a0") || TakeSuffix(text, "\u00a0"));
  return text;
}

bool IsOneOf(std::string_view text, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == text.size() && (word.empty() || (word.front() | 0x20) == (text.front() | 0x20)) &&
           absl::EqualsIgnoreCase(ForAbsl(word), ForAbsl(text));
  });
}

int CountWordBreaks(std::string_view text) {
  // Counters of one byte are quickest, and bound how far it looks.
  std::uint8_t spaces = 0;
  std::uint8_t unspaced = 0;
  text = text.substr(0, 255);
  for (const char byte : text) {
    spaces += byte == ' ' ? 1 : 0;
    unspaced += (byte & 0xf0) == 0xe0 ? 1 : 0;
  }
  for (size_t at = 0; (at = text.find("\u00a0", at)) != std::string_view::npos; ++at) ++spaces;
  // Chinese, Japanese and Thai have no spaces, and take three bytes a character: count two of those as a word.
  return spaces + (unspaced / 2);
}

std::string_view Utf8Prefix(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && U8_IS_TRAIL(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string Printable(std::string_view text, size_t max_bytes) {
  const std::string_view shown = Utf8Prefix(text, max_bytes);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(shown.data());
  std::string out;
  for (std::int32_t at = 0, size = static_cast<std::int32_t>(shown.size()); at < size;) {
    const std::int32_t start = at;
    UChar32 character = 0;
    U8_NEXT(bytes, at, size, character);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro.
    if (character < 0) {
      out += fmt::format("\\x{:02x}", bytes[start]);
    } else if (u_iscntrl(character)) {
      out += fmt::format("\\u{:04x}", character);
    } else {
      out += shown.substr(start, at - start);
    }
  }
  return shown.size() < text.size() ? out + "..." : out;
}

std::string Quoted(std::string_view text) { return fmt::format("\"{}\"", Printable(text, 60)); }

void AppendComposed(std::string_view text, std::string& out) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= byte;
  if (bits < 0x80) {
    out += text;
    return;
  }
  UErrorCode error = U_ZERO_ERROR;
  icu::StringByteSink<std::string> sink(&out);
  icu::Normalizer2::getNFCInstance(error)->normalizeUTF8(0, {text.data(), static_cast<std::int32_t>(text.size())}, sink,
                                                         nullptr, error);
}

}  // namespace akin
