#pragma once

#include <absl/strings/string_view.h>

#include <span>
#include <string>
#include <string_view>

namespace akin {

inline absl::string_view ForAbsl(std::string_view text) { return {text.data(), text.size()}; }

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Removes `prefix` or `suffix` from `text`, if it is there.
inline bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool TakeSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// Without the spaces, no-break spaces, tabs and line ends around it.
std::string_view Trimmed(std::string_view text);

// Whether `text` is one of `words`, in either ASCII case.
bool IsOneOf(std::string_view text, std::span<const std::string_view> words);

// About one less than the number of words in the start of `text`.
int CountWordBreaks(std::string_view text);

// At most `max_bytes` of UTF-8, ending at a whole character.
std::string_view Utf8Prefix(std::string_view text, size_t max_bytes);

// The user's text, short and with control characters escaped, for a message.
std::string Printable(std::string_view text, size_t max_bytes = 200);
std::string Quoted(std::string_view text);

// Appends `text` in Unicode's composed form, so that an accent has one spelling.
void AppendComposed(std::string_view text, std::string& out);

}  // namespace akin
