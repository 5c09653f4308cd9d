#include "server/datasets/columns/numbers.h"

#include <absl/strings/ascii.h>
#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "server/datasets/columns/dates.h"

namespace akin {
namespace {

constexpr size_t kMaxNumberBytes = 90;
constexpr std::array<std::string_view, 9> kCurrencies = {"$", "€", "£", "¥", "₹", "₩", "₽", "R$", "US$"};

[[gnu::always_inline]] inline bool ParseDouble(std::string_view text, double& value) {
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  return error != std::errc::invalid_argument && end == text.data() + text.size() && !std::isnan(value);
}

// Of the characters of a finite number, only the exponent's letter has bit 0x40.
bool HasExponent(std::string_view text) {
  if (text.size() < 8) return std::ranges::any_of(text, absl::ascii_isalpha);
  const auto eight_at = [text](size_t at) {
    std::uint64_t lanes = 0;
    std::memcpy(&lanes, text.data() + at, 8);
    return lanes;
  };
  std::uint64_t all = eight_at(text.size() - 8);
  for (size_t at = 0; at + 8 < text.size(); at += 8) all |= eight_at(at);
  return (all & 0x4040404040404040) != 0;
}

// The spelling under which printf would write a valid number's `text`.
Spelling SpellingOf(std::string_view text, double value) {
  text.remove_prefix(static_cast<size_t>(text.front() == '-'));
  if ((value == 0 && std::signbit(value)) || std::isinf(value) || text.size() > kMaxNumberBytes) return kVerbatim;
  size_t whole = 0;
  while (whole < text.size() && IsDigit(text[whole])) ++whole;
  if (whole == 0 || whole > 15 || (whole > 1 && text.front() == '0')) return kVerbatim;
  const size_t exponent = HasExponent(text) ? text.find('e') : text.size();
  if (exponent == std::string_view::npos || exponent == whole + 1) return kVerbatim;
  const size_t decimals = exponent > whole ? exponent - whole - 1 : 0;
  if (exponent == text.size()) return kFixed + decimals;
  const std::string_view power = text.substr(exponent + 1);
  const bool usual = whole == 1 && power.size() == 3 && !IsDigit(power.front()) && power != "-00" &&
                     (text.front() != '0' || (value == 0 && power == "+00"));
  return usual ? kScientific + decimals : kVerbatim;
}

bool TakeSpace(std::string_view& text) {
  return TakePrefix(text, " ") || TakePrefix(text, "\u00a0") || TakePrefix(text, "\u202f");
}

bool TakeGroupMark(std::string_view& text, char decimal_mark) {
  return TakePrefix(text, decimal_mark == '.' ? "," : ".") || TakeSpace(text) || TakePrefix(text, "'") ||
         TakePrefix(text, "\u2019");
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsDigit));
  text.remove_prefix(digits.size());
  return digits;
}

// Digits in groups of three, or of two before the last as in India, then a fraction and an exponent.
std::optional<double> ParseGrouped(std::string_view text, char decimal_mark) {
  std::string plain(TakeDigits(text));
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain.front() != '0';
  size_t last_group = 3;
  while (may_group && TakeGroupMark(text, decimal_mark)) {
    const std::string_view group = TakeDigits(text);
    last_group = group.size();
    if (last_group != 3 && (last_group != 2 || decimal_mark != '.')) return std::nullopt;
    plain += group;
  }
  if (last_group != 3) return std::nullopt;
  if (TakePrefix(text, {&decimal_mark, 1})) {
    plain += '.';
  } else if (plain.empty() || text.starts_with('.')) {
    return std::nullopt;
  }
  double value = 0;
  return ParseDouble(plain += text, value) ? std::optional(value) : std::nullopt;
}

bool TakeSign(std::string_view& text, bool& negative) {
  if (!TakePrefix(text, "-") && !TakePrefix(text, "\u2212")) return TakePrefix(text, "+");
  negative = true;
  return true;
}

bool IsUnit(std::string_view text) {
  const auto allowed = [](signed char c) {
    return absl::ascii_isalpha(c) || c == '%' || c == '/' || c == '$' || c < 0;
  };
  return text.size() <= 8 && std::ranges::all_of(text, allowed);
}

void AppendFixed(double value, int decimals, char decimal_mark, std::string& out) {
  if (decimals < std::ssize(kPowersOfTen)) {
    // The usual number has few enough digits to be written as a whole one, which is several times as quick.
    const double scale = kPowersOfTen[decimals];
    const auto scaled = std::abs(value) * scale < 1e15 ? std::llround(value * scale) : 0;
    if (scaled != 0 && static_cast<double>(scaled) / scale == value) {
      return AppendScaled(scaled, decimals, decimal_mark, out);
    }
  }
  std::array<char, 512> text;
  char* const end = std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr;
  std::replace(text.data(), end, '.', decimal_mark);
  out.append(text.data(), end);
}

}  // namespace

void AppendScaled(std::int64_t scaled, int decimals, char decimal_mark, std::string& out) {
  std::array<char, 24> text;
  char* first = text.end();
  std::uint64_t rest = std::abs(scaled);
  for (int place = 0; place <= decimals || rest > 0; ++place, rest /= 10) {
    if (place == decimals && place > 0) *--first = decimal_mark;
    *--first = static_cast<char>('0' + (rest % 10));
  }
  first[-1] = '-';
  out.append(first - static_cast<int>(scaled < 0), text.end());
}

void AppendSpelled(double value, Spelling spelling, std::string& out) {
  std::array<char, 512> text;
  char* const first = text.data();
  char* const last = first + text.size();
  if (spelling >= kFixedWithComma) {
    AppendFixed(value, spelling - kFixedWithComma, ',', out);
  } else if (spelling >= kScientific) {
    out.append(first, std::to_chars(first, last, value, std::chars_format::scientific, spelling - kScientific).ptr);
  } else if (spelling >= kFixed) {
    AppendFixed(value, spelling - kFixed, '.', out);
  } else if (const double size = std::abs(value); size >= 1e-4 && size < 1e16) {
    out.append(first, std::to_chars(first, last, value, std::chars_format::fixed).ptr);
  } else {
    out.append(first, std::to_chars(first, last, value).ptr);
  }
}

[[gnu::flatten]] bool ParseAnyPlainNumber(std::string_view text, PlainNumber& number) {
  if (!ParseDouble(text, number.value)) return false;
  number.spelling = SpellingOf(text, number.value);
  return true;
}

bool IsCurrency(std::string_view unit) { return std::ranges::find(kCurrencies, unit) != kCurrencies.end(); }

std::optional<WrittenNumber> ParseWrittenNumber(std::string_view text) {
  if (text.size() > kMaxNumberBytes) return std::nullopt;
  if (text.find(':') != std::string_view::npos) {
    const std::optional<WrittenTime> time = ParseTime(text);
    return time ? std::optional(WrittenNumber{time->seconds, time->seconds, time->form}) : std::nullopt;
  }
  WrittenNumber number;
  bool negative = text.starts_with('(') && TakeSuffix(text, ")") && TakePrefix(text, "(");
  bool has_sign = negative || TakeSign(text, negative);
  for (const std::string_view currency : kCurrencies) {
    if (text.empty() || IsDigit(text.front()) || !number.unit.empty()) break;
    if (!TakePrefix(text, currency)) continue;
    number.unit = currency;
    TakeSpace(text);
    has_sign = has_sign || TakeSign(text, negative);
  }
  if (text.empty() || (!IsDigit(text.front()) && text.front() != '.' && text.front() != ',')) return std::nullopt;

  size_t end = std::ranges::find_if(text.rbegin(), text.rend(), IsDigit).base() - text.begin();
  if (end + 1 == text.size() && text.back() == '.') ++end;
  std::string_view suffix = text.substr(end);
  TakeSpace(suffix);
  if (!has_sign && TakePrefix(suffix, "-")) negative = true;
  if (!suffix.empty()) {
    if (!number.unit.empty() || !IsUnit(suffix)) return std::nullopt;
    number.unit = suffix;
  }

  number.with_point = ParseGrouped(text.substr(0, end), '.');
  number.with_comma = ParseGrouped(text.substr(0, end), ',');
  if (!number.with_point && !number.with_comma) return std::nullopt;
  if (negative && number.with_point) number.with_point = -*number.with_point;
  if (negative && number.with_comma) number.with_comma = -*number.with_comma;
  return number;
}

bool ParseVector(std::string_view text, std::vector<double>& values) {
  if (!TakePrefix(text, "[") || !TakeSuffix(text, "]")) return false;
  values.clear();
  for (text = Trimmed(text); !text.empty(); text = Trimmed(text)) {
    double value = 0;
    const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc::invalid_argument) return false;
    values.push_back(value);
    text.remove_prefix(end - text.data());
    if (!text.empty() && !TakePrefix(text, ",") && !absl::ascii_isspace(text.front())) return false;
  }
  return true;
}

void AppendVectorText(std::span<const double> values, bool as_floats, size_t max_bytes, std::string& out) {
  const size_t start = out.size();
  out += '[';
  for (size_t i = 0; i < values.size() && out.size() - start <= max_bytes; ++i) {
    if (i > 0) out += ", ";
    if (std::array<char, 32> text; as_floats) {
      out.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), static_cast<float>(values[i])).ptr);
    } else {
      AppendSpelled(values[i], kShortest, out);
    }
  }
  out += ']';
}

}  // namespace akin
