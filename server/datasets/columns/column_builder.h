#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/columns/cell_buffer.h"
#include "server/datasets/columns/field.h"
#include "server/datasets/columns/missing.h"

namespace akin {

struct CellRules {
  MissingSpellings missing;

  // The columns are an existing dataset's, so that no option can change their types.
  bool fixed_types = false;
  // Leave out sparse entries past the column's width, which no stored row has, rather than refuse them.
  bool clip_sparse = false;
};

// Reads fields as a column's type, into a batch. A sparse column of width 0 may be of any width.
class ColumnBuilder {
 public:
  // Both arguments must outlive the builder.
  ColumnBuilder(const v1::Column& column, const CellRules& rules);

  // Makes room for the rows that AddIfPlain is expected to take.
  void Reserve(size_t rows);

  // An error gives the cause and the way out; the caller adds the place.
  absl::Status Add(const Field& field);

  // A shortcut to try before Add. Returns false if it does not apply.
  [[gnu::always_inline]] bool AddIfPlain(const Field& field) {
    PlainNumber number;
    if (plain_mark_ == 0) return false;
    if (!ParseShortDecimal(field.text, plain_mark_, number) &&
        (plain_mark_ != '.' || !ParseAnyPlainNumber(field.text, number) || number.spelling == kVerbatim))
      return false;
    cells_.numbers.push_back(number.value);
    cells_.spellings.push_back(number.spelling);
    return true;
  }

  // Adds a wide cell whose numbers come one to a field.
  absl::Status AddSpread(std::span<const Field> fields);

  Placement Pack(std::string& bytes) const { return cells_.Pack(width_, bytes); }
  std::int64_t missing_count() const { return missing_count_; }
  int width() const { return width_; }

 private:
  absl::Status AddMissing(std::string_view text);
  absl::Status AddNumberText(std::string_view text);
  absl::Status AddNumber(double value, Spelling spelling, std::string_view text);
  absl::Status AddDate(std::string_view text);
  absl::Status AddString(const Field& field);
  absl::Status AddVector(std::span<const double> values);
  absl::Status AddSparse(std::span<const std::int32_t> indexes, std::span<const double> values);
  absl::Status Refuse(std::string_view cause, std::string_view other_type = "") const;

  const v1::Column& column_;
  const CellRules& rules_;
  char plain_mark_;  // The decimal mark, or 0 if AddIfPlain never applies.
  int width_;
  CellBuffer cells_;
  std::int64_t missing_count_ = 0;
  std::vector<double> scratch_;
};

// Whether a column's cells are stored as text.
bool HoldsStrings(v1::ColumnType type);

}  // namespace akin
