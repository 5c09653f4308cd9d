#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "akin/v1/dataset.pb.h"

namespace akin {

// A date, with or without a time, as seconds since 1970 under each order of its parts that makes it valid. A time
// with no zone counts as UTC.
struct WrittenDate {
  std::optional<double>& In(v1::DateOrder order) { return readings[order - 1]; }
  const std::optional<double>& In(v1::DateOrder order) const { return readings[order - 1]; }
  // The value, if all readings agree.
  std::optional<double> Unambiguous() const;

  std::array<std::optional<double>, 3> readings;
  bool year_may_lead = false;  // People write 24-01-31 for 2024, but hardly 24/01/31.
};

inline constexpr std::array kDateOrders = {v1::DATE_ORDER_DMY, v1::DATE_ORDER_MDY, v1::DATE_ORDER_YMD};

// Reads 2024-01-31, 31/01/2024, 1/31/24, 31.01.2024, 31 Jan 2024 and January 31, 2024, each with an optional time
// and zone. A date that shows its own order has the same value in all three.
std::optional<WrittenDate> ParseDate(std::string_view text);

// A time of day or a duration.
struct WrittenTime {
  double seconds = 0;
  std::string_view form;  // Such as "h:mm".
};

// Reads 16:10 and 4:10 PM as hours and minutes, 3:48:00, and 1:30.5 as minutes and seconds, as spreadsheets do.
std::optional<WrittenTime> ParseTime(std::string_view text);

}  // namespace akin
