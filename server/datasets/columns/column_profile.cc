#include "server/datasets/columns/column_profile.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "server/datasets/columns/dates.h"
#include "server/datasets/columns/numbers.h"
#include "server/datasets/columns/text.h"

namespace akin {
namespace {

bool IsLink(std::string_view text) { return text.starts_with("http://") || text.starts_with("https://"); }

bool IsImageLink(std::string_view text) {
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".svg", ".avif"});
  if (text.starts_with("data:image/")) return true;
  if (IsLink(text)) text = text.substr(0, text.find('?'));
  text.remove_prefix(text.size() - std::min<size_t>(text.size(), 5));  // The longest of them.
  const size_t dot = text.rfind('.');
  return dot != std::string_view::npos && IsOneOf(text.substr(dot), kExtensions);
}

// Whether a number's decimal mark could also stand between its thousands.
bool LooksGrouped(PlainNumber number, Spelling fixed) {
  const double size = std::abs(number.value);
  return number.spelling == fixed + 3 && size >= 1 && size < 1000;
}

}  // namespace

void DistinctCounter::Add(std::string_view text) { Insert(std::hash<std::string_view>()(text)); }

void DistinctCounter::Merge(const DistinctCounter& other) {
  if (other.level_ > level_) RaiseLevel(other.level_);
  for (const std::uint64_t hash : other.hashes_) Insert(hash);
}

void DistinctCounter::Insert(std::uint64_t hash) {
  constexpr size_t kMaxHashes = 8192;
  if (std::countr_zero(hash) >= level_) hashes_.insert(hash);
  while (hashes_.size() > kMaxHashes) RaiseLevel(level_ + 1);
}

void DistinctCounter::RaiseLevel(int level) {
  level_ = level;
  absl::erase_if(hashes_, [level](std::uint64_t hash) { return std::countr_zero(hash) < level; });
}

void ColumnProfile::Add(const Field& field, const MissingSpellings& missing_spellings) {
  if (field.kind == Field::Kind::kText) {
    AddText(field.text, missing_spellings);
  } else if (field.kind != Field::Kind::kNumber) {
    AddWidth(static_cast<int>(field.values.size()));
  } else if (std::isnan(field.number) || missing_spellings.IsCode(field.number)) {
    ++missing;
  } else {
    AddPlain(field.number);
    if (count_distinct_numbers_) distinct.Add({reinterpret_cast<const char*>(&field.number), sizeof(double)});
  }
}

void ColumnProfile::AddText(std::string_view text, const MissingSpellings& missing_spellings) {
  const std::optional<PlainNumber> as_plain = ParsePlainNumber(text);
  if (as_plain ? missing_spellings.IsCode(as_plain->value) : missing_spellings.AmongValues(text)) {
    ++missing;
    return;
  }
  if (as_plain) {
    AddPlain(as_plain->value);
    if (LooksGrouped(*as_plain, kFixed)) {
      ++either_with_point;
    } else if (as_plain->spelling != kFixed && text.find('.') != std::string_view::npos) {
      ++need_point;
    }
    const bool padded = text.size() >= 5 && text.front() == '0' && std::ranges::all_of(text, IsDigit);
    padded_codes += padded ? 1 : 0;
    if (padded || count_distinct_numbers_) distinct.Add(text);
    return;
  }
  if (PlainNumber number; ParseShortDecimal(text, ',', number)) {
    ++numbers;
    ++(LooksGrouped(number, kFixedWithComma) ? either_with_comma : need_comma);
    return;
  }
  if (ParseVector(text, scratch_)) {
    AddWidth(static_cast<int>(scratch_.size()));
    return;
  }
  distinct.Add(text);
  if (const std::optional<WrittenDate> date = ParseDate(text)) {
    ++dates;
    year_may_lead = year_may_lead || date->year_may_lead;
    for (size_t i = 0; i < dates_in_order.size(); ++i) dates_in_order[i] += date->readings[i] ? 1 : 0;
    if (std::ranges::count(date->readings, date->readings[0]) < 3) ++ordered_dates;
  } else if (const std::optional<WrittenNumber> number = ParseWrittenNumber(text)) {
    ++(number->unit.empty() ? numbers : measures);
    AddUnit(number->unit);
    if (!number->with_comma) ++need_point;
    if (!number->with_point) ++need_comma;
    if (number->ambiguous()) ++(text.find(',') == std::string_view::npos ? either_with_point : either_with_comma);
  } else {
    AddWords(text);
  }
}

void ColumnProfile::AddPlain(double value) {
  if (plain == 0) first_ = value;
  consecutive_ = consecutive_ && (plain == 0 || value == last_ + 1);
  last_ = value;
  ++plain;
  ++numbers;
  if (fractions == 0 && value != std::floor(value)) ++fractions;
  if (fractions == 0) AddWhole(value);
  if (std::isinf(value)) ++infinite;
}

void ColumnProfile::AddWhole(double value) {
  constexpr size_t kMaxRemembered = 4096;
  smallest = std::min(smallest, value);
  largest = std::max(largest, value);
  if (repeats) return;
  hash_sum_ += absl::HashOf(value);
  repeats = first_wholes_.size() < kMaxRemembered && !first_wholes_.insert(value).second;
}

void ColumnProfile::AddWidth(int size) {
  ++(size == 0 ? missing : vectors);
  if (width == 0) width = size;
  mixed_widths = mixed_widths || (size != 0 && size != width);
}

void ColumnProfile::AddUnit(std::string_view name) {
  if (unit.empty()) unit = name;
  mixed_units = mixed_units || (!name.empty() && name != unit);
}

void ColumnProfile::AddWords(std::string_view text) {
  ++words;
  if (IsImageLink(text)) ++image_links;
  word_breaks += CountWordBreaks(text);
}

void ColumnProfile::Merge(const ColumnProfile& next) {
  if (next.plain > 0) {
    consecutive_ = consecutive_ && next.consecutive_ && (plain == 0 || next.first_ == last_ + 1);
    if (plain == 0) first_ = next.first_;
    last_ = next.last_;
  }
  smallest = std::min(smallest, next.smallest);
  largest = std::max(largest, next.largest);
  repeats = repeats || next.repeats;
  hash_sum_ += next.hash_sum_;
  using Self = ColumnProfile;
  for (const auto count : {&Self::missing, &Self::numbers, &Self::measures, &Self::dates, &Self::vectors, &Self::words,
                           &Self::plain, &Self::fractions, &Self::infinite, &Self::padded_codes, &Self::need_point,
                           &Self::need_comma, &Self::either_with_point, &Self::either_with_comma, &Self::ordered_dates,
                           &Self::image_links, &Self::word_breaks}) {
    this->*count += next.*count;
  }
  for (size_t i = 0; i < dates_in_order.size(); ++i) dates_in_order[i] += next.dates_in_order[i];
  year_may_lead = year_may_lead || next.year_may_lead;
  AddUnit(next.unit);
  mixed_units = mixed_units || next.mixed_units;
  if (width == 0) width = next.width;
  mixed_widths = mixed_widths || next.mixed_widths || (next.width != 0 && next.width != width);
  distinct.Merge(next.distinct);
}

bool ColumnProfile::CountsRows() const {
  return plain > 0 && plain == present() + missing && consecutive_ && (first_ == 0 || first_ == 1);
}

bool ColumnProfile::FillsRange() const {
  if (!HoldsNaturals() || repeats || largest - smallest + 1 != static_cast<double>(plain)) return false;
  std::uint64_t sum = 0;
  for (std::int64_t i = 0; i < plain; ++i) sum += absl::HashOf(smallest + static_cast<double>(i));
  return sum == hash_sum_;
}

}  // namespace akin
