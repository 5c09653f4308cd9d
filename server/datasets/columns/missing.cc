#include "server/datasets/columns/missing.h"

#include <array>
#include <utility>

#include "server/datasets/columns/numbers.h"
#include "server/datasets/columns/text.h"

namespace akin {
namespace {

constexpr auto kMissingWords =
    std::to_array<std::string_view>({"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "\\N", "?"});

constexpr auto kMissingValues = std::to_array<std::string_view>(
    {"na", "n/a",    "n.a.",   "nan", "-nan", "nat", "null",    "none",    "nil",   "missing", "unknown", "-",
     "--", "\u2013", "\u2014", ".",   "..",   "#na", "#div/0!", "#value!", "#num!", "#ref!",   "#name?",  "#null!"});

}  // namespace

MissingSpellings::MissingSpellings(std::vector<std::string> added) : added_(std::move(added)) {
  for (const std::string& text : added_) {
    if (const auto number = ParsePlainNumber(text)) codes_.push_back(number->value);
  }
}

bool MissingSpellings::AmongWords(std::string_view text) const {
  return text.empty() || std::ranges::find(kMissingWords, text) != kMissingWords.end() ||
         std::ranges::find(added_, text) != added_.end();
}

bool MissingSpellings::AmongValues(std::string_view text) const {
  if (added_.empty() && !text.empty() && IsDigit(text.front())) return false;
  return AmongWords(text) || IsOneOf(text, kMissingValues);
}

}  // namespace akin
