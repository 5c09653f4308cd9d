#include "server/datasets/columns/dates.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/time/civil_time.h>

#include <algorithm>
#include <string>

#include "server/datasets/columns/text.h"

namespace akin {
namespace {

constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});

// A run of digits, or a month's name.
struct DatePart {
  int value = 0;
  int digits = 0;

  bool named() const { return digits == 0; }
};

std::optional<DatePart> TakeInteger(std::string_view& text, int max_digits) {
  DatePart part;
  for (; part.digits < max_digits && !text.empty() && IsDigit(text.front()); ++part.digits) {
    part.value = (part.value * 10) + (text.front() - '0');
    text.remove_prefix(1);
  }
  return part.digits > 0 ? std::optional(part) : std::nullopt;
}

std::optional<DatePart> TakeDatePart(std::string_view& text) {
  if (text.empty() || IsDigit(text.front())) return TakeInteger(text, 4);
  if (text.size() < 3) return std::nullopt;
  // Most cells that get here are other words, so three letters are compared at once.
  const auto key = [](std::string_view name) {
    const auto byte = [name](int at) { return static_cast<std::uint8_t>(name[at]); };
    return byte(0) | (byte(1) << 8) | (byte(2) << 16) | 0x202020;
  };
  for (int month = 0; month < 12; ++month) {
    if (key(text) != key(kMonths[month])) continue;
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, absl::ascii_isalpha));
    if (!absl::StartsWithIgnoreCase(ForAbsl(kMonths[month]), ForAbsl(word))) continue;
    text.remove_prefix(word.size());
    return DatePart{month + 1, 0};
  }
  return std::nullopt;
}

// Returns the mark between two parts, or 0.
char TakeDateSeparator(std::string_view& text) {
  if (TakePrefix(text, ", ") || TakePrefix(text, ". ")) return ' ';
  const char mark = text.empty() ? '\0' : text.front();
  if (mark != '-' && mark != '/' && mark != '.' && mark != ' ') return 0;
  text.remove_prefix(1);
  return mark;
}

// The zone's seconds ahead of UTC.
std::optional<int> ParseZone(std::string_view text) {
  if (!TakePrefix(text, "Z") && !TakePrefix(text, "UTC")) TakePrefix(text, "GMT");
  if (text.empty()) return 0;
  const bool behind = TakePrefix(text, "-");
  if (!behind && !TakePrefix(text, "+")) return std::nullopt;
  const std::optional<DatePart> hours = TakeInteger(text, 2);
  TakePrefix(text, ":");
  const int minutes = TakeInteger(text, 2).value_or(DatePart{}).value;
  if (!hours || !text.empty() || hours->value > 23 || minutes > 59) return std::nullopt;
  return (behind ? -60 : 60) * ((hours->value * 60) + minutes);
}

double TakeFraction(std::string_view& text) {
  double fraction = 0;
  if (TakePrefix(text, ".") || TakePrefix(text, ",")) {
    for (double place = 0.1; const auto digit = TakeInteger(text, 1); place /= 10) fraction += digit->value * place;
  }
  return fraction;
}

// What follows a date, as seconds after its midnight in UTC.
std::optional<double> ParseTimeOfDay(std::string_view text) {
  if (text.empty()) return 0;
  if (!TakePrefix(text, "T") && !TakePrefix(text, " ") && !TakePrefix(text, ", ")) return std::nullopt;
  const auto take = [&text](int limit) {
    const int value = TakeInteger(text, 2).value_or(DatePart{limit}).value;
    return value < limit ? value : -1;
  };
  int hour = take(24);
  const int minute = TakePrefix(text, ":") ? take(60) : -1;
  const int second = TakePrefix(text, ":") ? take(61) : 0;
  if (hour < 0 || minute < 0 || second < 0) return std::nullopt;
  const double fraction = TakeFraction(text);
  if (!TakePrefix(text, " ")) TakePrefix(text, "\u202f");
  const bool afternoon = TakePrefix(text, "PM") || TakePrefix(text, "pm");
  if (afternoon || TakePrefix(text, "AM") || TakePrefix(text, "am")) {
    if (hour > 12) return std::nullopt;
    hour = (hour % 12) + (afternoon ? 12 : 0);
  }
  const std::optional<int> zone = ParseZone(Trimmed(text));
  if (!zone) return std::nullopt;
  return (hour * 3600) + (minute * 60) + second - *zone + fraction;
}

std::optional<double> SecondsOf(DatePart year, DatePart month, DatePart day, double time) {
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.named() || day.digits > 2) return std::nullopt;
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
  const absl::CivilDay date(year.value, month.value, day.value);
  if (date.month() != month.value || date.day() != day.value) return std::nullopt;
  return (static_cast<double>(date - absl::CivilDay(1970, 1, 1)) * 86400) + time;
}

}  // namespace

std::optional<double> WrittenDate::Unambiguous() const {
  std::optional<double> value;
  for (const std::optional<double>& reading : readings) {
    if (value && reading && *value != *reading) return std::nullopt;
    if (reading) value = reading;
  }
  return value;
}

std::optional<WrittenTime> ParseTime(std::string_view text) {
  if (text.ends_with('M') || text.ends_with('m')) {
    const std::optional<double> seconds = ParseTimeOfDay(" " + std::string(text));
    return seconds ? std::optional(WrittenTime{*seconds, "h:mm AM"}) : std::nullopt;
  }
  const double sign = TakePrefix(text, "-") ? -1 : 1;
  const std::optional<DatePart> first = TakeInteger(text, 4);
  if (!first || !text.starts_with(':')) return std::nullopt;
  double value = first->value;
  int colons = 0;
  for (; colons < 2 && TakePrefix(text, ":"); ++colons) {
    const DatePart part = TakeInteger(text, 2).value_or(DatePart{});
    if (part.digits != 2 || part.value > 59) return std::nullopt;
    value = (value * 60) + part.value;
  }
  if (colons == 1 && text.empty()) return WrittenTime{sign * value * 60, "h:mm"};
  value += TakeFraction(text);
  if (!text.empty()) return std::nullopt;
  return WrittenTime{sign * value, colons == 1 ? "m:ss.0" : "h:mm:ss"};
}

std::optional<WrittenDate> ParseDate(std::string_view text) {
  const std::optional<DatePart> a = TakeDatePart(text);
  if (!a) return std::nullopt;
  const char mark = TakeDateSeparator(text);
  const std::optional<DatePart> b = TakeDatePart(text);
  const char second_mark = TakeDateSeparator(text);
  const std::optional<DatePart> c = TakeDatePart(text);
  if (!b || !c || mark == 0 || mark != second_mark) return std::nullopt;
  const bool named = a->named() || b->named();
  const bool like_version = mark == '.' && c->digits == 2 && (a->digits == 1 || b->digits == 1);
  const std::optional<double> time = ParseTimeOfDay(text);
  if (!time || (!named && (mark == ' ' || like_version))) return std::nullopt;

  WrittenDate date;
  if (a->digits == 4) {
    date.readings.fill(SecondsOf(*a, *b, *c, *time));
  } else if (named) {
    date.readings.fill(a->named() ? SecondsOf(*c, *a, *b, *time) : SecondsOf(*c, *b, *a, *time));
  } else {
    date.readings = {SecondsOf(*c, *b, *a, *time), SecondsOf(*c, *a, *b, *time), SecondsOf(*a, *b, *c, *time)};
    date.year_may_lead = mark == '-' && c->digits == 2;
  }
  const bool valid = std::ranges::any_of(date.readings, [](const auto& reading) { return reading.has_value(); });
  return valid ? std::optional(date) : std::nullopt;
}

}  // namespace akin
