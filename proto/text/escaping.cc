#include "proto/text/escaping.h"

#include <fmt/core.h>

#include <algorithm>

namespace akin {
namespace {

// Spreadsheets run a cell that starts with one of these characters, quoted or not. A signed number is harmless.
bool LooksLikeFormula(std::string_view text) {
  if (text.empty()) return false;
  if (text[0] == '\t' || text[0] == '\r') return true;
  text.remove_prefix(std::min(text.find_first_not_of(" \n"), text.size() - 1));
  if (text[0] == '+' || text[0] == '-') {
    const size_t exponent = text.find_first_of("eE");
    const std::string_view power = exponent == text.npos ? "0" : text.substr(exponent + 1);
    const bool plain_power = !power.empty() && power.find_first_not_of("0123456789", 1) == text.npos;
    const bool has_digit = text.substr(0, exponent).find_first_of("0123456789") != text.npos;
    const bool is_number = has_digit && plain_power && text.find_first_not_of("0123456789.,", 1) == exponent;
    return text.size() > 1 && !is_number;
  }
  return text[0] == '=' || text[0] == '@';
}

}  // namespace

void AppendCsvText(std::string_view text, std::string& out) {
  // Where the list separator is a semicolon, a spreadsheet would split an unquoted cell at it.
  const bool quoted = text.find_first_of(",;\t\"\r\n") != text.npos;
  if (quoted) out += '"';
  if (LooksLikeFormula(text)) out += '\'';
  for (const char character : text) out.append(character == '"' ? 2 : 1, character);
  if (quoted) out += '"';
}

void AppendJsonText(std::string_view text, std::string& out) {
  out += '"';
  for (const char character : text) {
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
