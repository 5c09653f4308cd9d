#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/datasets/columns/text.h"

namespace akin {

// How to write a stored value to get its cell back, which spares storing the text. A storage format.
using Spelling = std::uint8_t;
inline constexpr Spelling kShortest = 0;
inline constexpr Spelling kFixed = 1;             // Plus the number of decimals.
inline constexpr Spelling kScientific = 101;      // Plus the number of decimals.
inline constexpr Spelling kFixedWithComma = 201;  // Plus the number of decimals.
inline constexpr Spelling kVerbatim = 254;        // The text is stored.
inline constexpr Spelling kMissing = 255;         // The text is stored, and stands for no value.

inline constexpr std::array<double, 16> kPowersOfTen = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                        1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

// Writes scaled / 10^decimals, with that many decimals, which are at most 15.
void AppendScaled(std::int64_t scaled, int decimals, char decimal_mark, std::string& out);
void AppendSpelled(double value, Spelling spelling, std::string& out);

// A number as programs write it. It may be infinite.
struct PlainNumber {
  double value;
  Spelling spelling;
};

// These three avoid std::optional, which costs a stall on every return.
bool ParseAnyPlainNumber(std::string_view text, PlainNumber& number);

// Reads the last `count` characters of `text` at once, if they are digits. It has four or more, and `count` is at
// most 8.
[[gnu::always_inline]] inline bool ParseLastDigits(std::string_view text, std::int64_t count, std::int64_t& value) {
  static_assert(std::endian::native == std::endian::little);
  // Two reads that may overlap, since a branch on the length would be a toss-up.
  const size_t size = std::min<size_t>(text.size(), 8);
  std::uint32_t front = 0;
  std::uint32_t back = 0;
  std::memcpy(&front, text.end() - size, 4);
  std::memcpy(&back, text.end() - 4, 4);
  std::uint64_t lanes = (std::uint64_t{front} << (64 - (8 * size))) | (std::uint64_t{back} << 32);
  lanes = (lanes ^ 0x3030303030303030) & (~std::uint64_t{0} << (64 - (8 * count)));
  if ((((lanes + 0x7676767676767676) | lanes) & 0x8080808080808080) != 0) return false;
  lanes = ((lanes * 10) + (lanes >> 8)) & 0x00ff00ff00ff00ff;
  lanes = ((lanes * 100) + (lanes >> 16)) & 0x0000ffff0000ffff;
  value = static_cast<std::int64_t>(((lanes * 10000) + (lanes >> 32)) & 0xffffffff);
  return true;
}

// 12.5 or 12,5: the usual case, in few steps and with no branch on the sign. Up to 15 digits and a power of ten are
// both exact, so that their quotient is correctly rounded.
[[gnu::always_inline]] inline bool ParseShortDecimal(std::string_view text, char decimal_mark, PlainNumber& number) {
  if (text.empty() || text.size() > 15) return false;
  const auto negative = static_cast<std::int64_t>(text.front() == '-');
  const char* const first = text.data() + negative;
  const char* const end = text.data() + text.size();
  const char* at = first;
  std::int64_t digits = 0;
  for (; at != end && IsDigit(*at); ++at) digits = (digits * 10) + (*at - '0');
  if (at == first || (at - first > 1 && *first == '0')) return false;
  std::int64_t decimals = 0;
  if (end - at > 1 && *at == decimal_mark) {
    decimals = end - ++at;
    if (std::int64_t fraction = 0; decimals <= 8 && text.size() >= 4 && ParseLastDigits(text, decimals, fraction)) {
      digits = (digits * static_cast<std::int64_t>(kPowersOfTen[decimals])) + fraction;
      at = end;
    }
    for (; at != end && IsDigit(*at); ++at) digits = (digits * 10) + (*at - '0');
  }
  if (at != end || digits < negative) return false;  // Minus zero is not for here.
  number = {static_cast<double>((digits ^ -negative) + negative) / kPowersOfTen[decimals],
            static_cast<Spelling>((decimal_mark == ',' ? kFixedWithComma : kFixed) + decimals)};
  return true;
}

inline std::optional<PlainNumber> ParsePlainNumber(std::string_view text) {
  PlainNumber number;
  return ParseShortDecimal(text, '.', number) || ParseAnyPlainNumber(text, number) ? std::optional(number)
                                                                                   : std::nullopt;
}

// A number as people write it: "1.234,5", "(12)", "$5", "3 kg". At least one of its readings is set. A time such
// as "3:48:00" is its seconds, with its form as the unit.
struct WrittenNumber {
  bool ambiguous() const { return with_point && with_comma && *with_point != *with_comma; }

  std::optional<double> with_point;  // If the point is the decimal mark.
  std::optional<double> with_comma;
  std::string_view unit;
};

std::optional<WrittenNumber> ParseWrittenNumber(std::string_view text);

bool IsCurrency(std::string_view unit);
inline bool IsTimeForm(std::string_view unit) { return unit.find(':') != std::string_view::npos; }

// Reads "[1, 2.5]" or "[1 2.5]".
bool ParseVector(std::string_view text, std::vector<double>& values);

// Writes "[1, 2.5]", stopping once `out` has grown by more than `max_bytes`.
void AppendVectorText(std::span<const double> values, bool as_floats, size_t max_bytes, std::string& out);

}  // namespace akin
