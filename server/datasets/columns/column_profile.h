#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "server/datasets/columns/field.h"
#include "server/datasets/columns/missing.h"

namespace akin {

// Counts different texts in bounded memory: exactly up to a few thousand, and beyond that within a few percent.
class DistinctCounter {
 public:
  void Add(std::string_view text);
  void Merge(const DistinctCounter& other);
  std::int64_t count() const { return std::ssize(hashes_) << level_; }

 private:
  void Insert(std::uint64_t hash);
  void RaiseLevel(int level);

  absl::flat_hash_set<std::uint64_t> hashes_;  // Those whose lowest `level_` bits are zero.
  int level_ = 0;
};

// What a column's fields look like: the evidence for its type. Each field counts as exactly one of missing, number,
// measure, date, vector and word.
class ColumnProfile {
 public:
  // Different plain numbers are counted only on request, since that is slow.
  explicit ColumnProfile(bool count_distinct_numbers) : count_distinct_numbers_(count_distinct_numbers) {}

  void Add(const Field& field, const MissingSpellings& missing_spellings);
  // Takes in the profile of the rows that follow.
  void Merge(const ColumnProfile& next);

  std::int64_t present() const { return numbers + measures + dates + vectors + words; }
  // Whether the cells are 0, 1, 2... or 1, 2, 3...
  bool CountsRows() const;
  // Whether the cells are all plain whole numbers, none of them negative.
  bool HoldsNaturals() const { return plain > 0 && plain == present() && fractions == 0 && smallest >= 0; }
  // Whether they are such numbers, and each from the smallest to the largest comes once, in any order.
  bool FillsRange() const;
  // How many cells `distinct` has seen, if the column is of padded codes.
  std::int64_t counted_codes() const { return count_distinct_numbers_ ? present() : padded_codes; }

  std::int64_t missing = 0;
  std::int64_t numbers = 0;
  std::int64_t measures = 0;  // Numbers with a unit.
  std::int64_t dates = 0;
  std::int64_t vectors = 0;
  std::int64_t words = 0;

  std::int64_t plain = 0;
  std::int64_t fractions = 0;  // Only whether there are any is kept.
  // These three are of plain numbers, and are kept only while there is no fraction.
  double smallest = std::numeric_limits<double>::infinity();
  double largest = -std::numeric_limits<double>::infinity();
  bool repeats = false;  // Looked for only among the first few thousand of each chunk.
  std::int64_t infinite = 0;
  std::int64_t padded_codes = 0;  // Such as 02134.
  std::int64_t need_point = 0;
  std::int64_t need_comma = 0;
  std::int64_t either_with_point = 0;  // 1.234
  std::int64_t either_with_comma = 0;  // 1,234
  std::string unit;
  bool mixed_units = false;

  std::array<std::int64_t, 3> dates_in_order = {};  // Indexed like WrittenDate::readings.
  std::int64_t ordered_dates = 0;                   // Those that depend on the order.

  bool year_may_lead = false;

  int width = 0;
  bool mixed_widths = false;

  std::int64_t image_links = 0;
  std::int64_t word_breaks = 0;
  DistinctCounter distinct;

 private:
  void AddText(std::string_view text, const MissingSpellings& missing_spellings);
  void AddPlain(double value);
  void AddWhole(double value);
  void AddWidth(int size);
  void AddUnit(std::string_view name);
  void AddWords(std::string_view text);

  bool count_distinct_numbers_;
  double first_ = 0;
  double last_ = 0;
  bool consecutive_ = true;
  std::uint64_t hash_sum_ = 0;
  absl::flat_hash_set<double> first_wholes_;
  std::vector<double> scratch_;
};

}  // namespace akin
