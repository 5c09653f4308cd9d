#include "proto/text/escaping.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace akin {
namespace {

bool IsDecimalDigit(char character) { return character >= '0' && character <= '9'; }

// Whether what follows a sign is digits with their marks, and perhaps an exponent.
bool IsUnsignedNumber(std::string_view text) {
  const auto* const end =
      std::ranges::find_if_not(text, [](char c) { return IsDecimalDigit(c) || c == '.' || c == ','; });
  if (std::none_of(text.begin(), end, IsDecimalDigit)) return false;
  if (end == text.end()) return true;
  return (*end == 'e' || *end == 'E') && text.end() - end > 1 && std::all_of(end + 2, text.end(), IsDecimalDigit);
}

// Spreadsheets run a cell that starts with one of these characters, quoted or not. A signed number is harmless.
bool LooksLikeFormula(std::string_view text) {
  if (text.empty()) return false;
  if (text[0] == '\t' || text[0] == '\r') return true;
  while (text.size() > 1 && (text[0] == ' ' || text[0] == '\n')) text.remove_prefix(1);
  if (text[0] == '+' || text[0] == '-') return text.size() > 1 && !IsUnsignedNumber(text.substr(1));
  return text[0] == '=' || text[0] == '@';
}

}  // namespace

void AppendCsvText(std::string_view text, std::string& out) {
  // Where the list separator is a semicolon, a spreadsheet would split an unquoted cell at it.
  static constexpr auto kNeedsQuotes = [] {
    std::array<bool, 256> table{};
    for (const unsigned char character : std::string_view(",;\t\"\r\n")) table[character] = true;
    return table;
  }();
  const bool quoted = std::ranges::any_of(text, [](unsigned char character) { return kNeedsQuotes[character]; });
  if (quoted) out += '"';
  if (LooksLikeFormula(text)) out += '\'';
  for (size_t quote = 0; quoted && (quote = text.find('"')) != text.npos; text.remove_prefix(quote + 1)) {
    out.append(text.substr(0, quote + 1)) += '"';
  }
  out += text;
  if (quoted) out += '"';
}

void AppendJsonText(std::string_view text, std::string& out) {
  out += '"';
  const auto* const special =
      std::ranges::find_if(text, [](unsigned char c) { return c == '"' || c == '\\' || c < ' '; });
  out.append(text.begin(), special);
  for (const char character : std::string_view(special, text.end())) {
    if (character == '"' || character == '\\') out += '\\';
    if (character == '\n') {
      out += "\\n";
    } else if (static_cast<unsigned char>(character) < ' ') {
      out += fmt::format("\\u{:04x}", static_cast<int>(character));
    } else {
      out += character;
    }
  }
  out += '"';
}

}  // namespace akin
