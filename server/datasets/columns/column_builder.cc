#include "server/datasets/columns/column_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "server/datasets/columns/dates.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/text.h"

namespace akin {
namespace {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

char PlainMark(const v1::Column& column, const CellRules& rules) {
  const bool plain = column.type() == v1::COLUMN_TYPE_NUMBER && column.width() == 1 && !column.sparse() &&
                     column.role() != v1::COLUMN_ROLE_WEIGHT && !rules.missing.has_codes();
  if (!plain || column.decimal_mark() == v1::DECIMAL_MARK_UNSPECIFIED) return 0;
  return column.decimal_mark() == v1::DECIMAL_MARK_COMMA ? ',' : '.';
}

std::string TextOf(const Field& field) {
  std::string text(field.text);
  if (field.kind == Field::Kind::kNumber && !std::isnan(field.number)) AppendSpelled(field.number, kShortest, text);
  if (!field.values.empty()) AppendVectorText(field.values, false, kMaxCellBytes, text);
  return text;
}

}  // namespace

bool HoldsStrings(v1::ColumnType type) {
  return type != v1::COLUMN_TYPE_NUMBER && type != v1::COLUMN_TYPE_DATE && type != v1::COLUMN_TYPE_EMBEDDING;
}

ColumnBuilder::ColumnBuilder(const v1::Column& column, const CellRules& rules)
    : column_(column), rules_(rules), plain_mark_(PlainMark(column, rules)), width_(column.width()) {}

void ColumnBuilder::Reserve(size_t rows) {
  if (plain_mark_ == 0) return;
  cells_.numbers.reserve(rows);
  cells_.spellings.reserve(rows);
}

absl::Status ColumnBuilder::Add(const Field& field) {
  if (HoldsStrings(column_.type())) return AddString(field);
  if (width_ > kMaxWidth || std::ssize(cells_.numbers) > kMaxBatchValues) {
    return absl::OutOfRangeError(
        fmt::format("cells of {} numbers are too wide to be mostly empty, and the limit is {} in any case. Save the "
                    "data as svmlight.",
                    width_, kMaxWidth));
  }
  const bool is_text = field.kind == Field::Kind::kText;
  if (is_text && rules_.missing.AmongValues(field.text)) return AddMissing(field.text);
  if (field.kind == Field::Kind::kNumber && std::isnan(field.number)) return AddMissing("");
  if (column_.type() == v1::COLUMN_TYPE_DATE) return is_text ? AddDate(field.text) : AddDate(TextOf(field));
  if (field.kind == Field::Kind::kSparse) return AddSparse(field.indexes, field.values);
  if (field.kind == Field::Kind::kVector) return AddVector(field.values);
  if (is_text && ParseVector(field.text, scratch_)) return AddVector(scratch_);
  if (width_ != 1 || column_.sparse()) {
    return Refuse(fmt::format("{} is not a list of {} numbers", Quoted(TextOf(field)), width_), "text");
  }
  return is_text ? AddNumberText(field.text) : AddNumber(field.number, kShortest, "");
}

absl::Status ColumnBuilder::AddSpread(std::span<const Field> fields) {
  scratch_.clear();
  for (const Field& field : fields) {
    if (field.kind == Field::Kind::kNumber) {
      scratch_.push_back(field.number);
    } else if (const std::optional<PlainNumber> number = ParsePlainNumber(field.text)) {
      scratch_.push_back(number->value);
    } else if (field.kind == Field::Kind::kText && rules_.missing.AmongValues(field.text)) {
      scratch_.push_back(kNoValue);
    } else {
      return Refuse(fmt::format("{} is not a plain number", Quoted(TextOf(field))));
    }
  }
  return AddVector(scratch_);
}

absl::Status ColumnBuilder::AddMissing(std::string_view text) {
  if (column_.role() == v1::COLUMN_ROLE_WEIGHT) {
    return absl::InvalidArgumentError("the weight is missing. Give every row one.");
  }
  missing_count_ += width_;
  if (column_.sparse()) {
    cells_.sparse.starts.push_back(cells_.sparse.starts.back());
  } else if (!HoldsStrings(column_.type())) {
    cells_.numbers.insert(cells_.numbers.end(), width_, kNoValue);
  }
  cells_.EndRow(kMissing, text);
  return absl::OkStatus();
}

absl::Status ColumnBuilder::AddNumberText(std::string_view text) {
  const v1::DecimalMark mark = column_.decimal_mark();
  if (const auto plain = ParsePlainNumber(text)) {
    const bool beyond_doubt = mark == v1::DECIMAL_MARK_POINT || text.find('.') == std::string_view::npos;
    if (beyond_doubt) return AddNumber(plain->value, plain->spelling, text);
  }
  const std::optional<WrittenNumber> number = ParseWrittenNumber(text);
  if (!number || (!number->unit.empty() && number->unit != column_.unit())) {
    const bool other_unit = number && !column_.unit().empty();
    return Refuse(
        fmt::format("{} is not a number{}", Quoted(text), other_unit ? " in " + Printable(column_.unit()) : ""),
        "category");
  }
  if (mark == v1::DECIMAL_MARK_UNSPECIFIED && number->ambiguous()) {
    return absl::InvalidArgumentError(fmt::format("{} may be {} or {}. Pass --decimal point or --decimal comma.",
                                                  Quoted(text), *number->with_point, *number->with_comma));
  }
  const bool comma = mark == v1::DECIMAL_MARK_UNSPECIFIED ? !number->with_point : mark == v1::DECIMAL_MARK_COMMA;
  if (const std::optional<double> value = comma ? number->with_comma : number->with_point) {
    return AddNumber(*value, kVerbatim, text);
  }
  return absl::InvalidArgumentError(
      fmt::format("{} is not a number with a decimal {}, as the column's are. Fix the cell, or pass --decimal {}.",
                  Quoted(text), comma ? "comma" : "point", comma ? "point" : "comma"));
}

absl::Status ColumnBuilder::AddNumber(double value, Spelling spelling, std::string_view text) {
  if (rules_.missing.IsCode(value)) return AddMissing(text);
  if (std::isinf(value)) return Refuse(fmt::format("{} is infinite", text.empty() ? "the value" : Quoted(text)));
  if (value < 0 && column_.role() == v1::COLUMN_ROLE_WEIGHT) {
    return absl::InvalidArgumentError(fmt::format("the weight {} is negative. Fix the cell.", value));
  }
  cells_.numbers.push_back(value);
  cells_.EndRow(spelling, text);
  return absl::OkStatus();
}

absl::Status ColumnBuilder::AddDate(std::string_view text) {
  const std::optional<WrittenDate> date = ParseDate(text);
  if (!date) return Refuse(fmt::format("{} is not a date", Quoted(text)), "category");
  const v1::DateOrder order = column_.date_order();
  if (const auto value = order == v1::DATE_ORDER_UNSPECIFIED ? date->Unambiguous() : date->In(order)) {
    cells_.numbers.push_back(*value);
    cells_.EndRow(kVerbatim, text);
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      fmt::format("{} {} --date-order dmy, mdy or ymd.", Quoted(text),
                  order == v1::DATE_ORDER_UNSPECIFIED
                      ? "may be either of two dates. Pass"
                      : "is not a date in the order of the column's others. Fix the cell, or pass"));
}

absl::Status ColumnBuilder::AddString(const Field& field) {
  const std::string formatted = field.kind == Field::Kind::kText ? std::string() : TextOf(field);
  const std::string_view text = field.kind == Field::Kind::kText ? field.text : formatted;
  if (std::ssize(text) > kMaxCellBytes) {
    return absl::OutOfRangeError(
        fmt::format("the cell is longer than the limit of {} MiB. Shorten it.", kMaxCellBytes >> 20));
  }
  const bool is_id = column_.type() == v1::COLUMN_TYPE_ID;
  if (is_id ? text.empty() : rules_.missing.AmongWords(text)) return AddMissing(text);
  if (is_id) {
    cells_.texts += text;
  } else {
    AppendComposed(text, cells_.texts);
  }
  cells_.EndRow(kVerbatim);
  return absl::OkStatus();
}

absl::Status ColumnBuilder::AddVector(std::span<const double> values) {
  if (values.empty()) return AddMissing("");
  if (std::ssize(values) != width_) {
    return Refuse(fmt::format("the cell has {} numbers, where {} are expected", values.size(), width_), "text");
  }
  if (column_.sparse()) {
    std::vector<std::int32_t> indexes(values.size());
    std::iota(indexes.begin(), indexes.end(), 0);
    return AddSparse(indexes, values);
  }
  const bool finite = (Eigen::ArrayXd::Map(values.data(), width_) * 0).sum() == 0;
  if (finite && !rules_.missing.has_codes()) {
    cells_.numbers.insert(cells_.numbers.end(), values.begin(), values.end());
    cells_.EndRow(kShortest);
    return absl::OkStatus();
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::isinf(values[i])) return Refuse(fmt::format("value {}, counted from 0, is infinite", i));
    const bool missing = std::isnan(values[i]) || rules_.missing.IsCode(values[i]);
    missing_count_ += missing ? 1 : 0;
    cells_.numbers.push_back(missing ? kNoValue : values[i]);
  }
  cells_.EndRow(kShortest);
  return absl::OkStatus();
}

absl::Status ColumnBuilder::AddSparse(std::span<const std::int32_t> indexes, std::span<const double> values) {
  std::vector<std::int32_t> order(indexes.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(indexes)) std::ranges::sort(order, {}, [&](std::int32_t i) { return indexes[i]; });
  const size_t dense_start = cells_.numbers.size();
  if (!column_.sparse()) cells_.numbers.resize(dense_start + width_);
  std::int32_t previous = -1;
  for (const std::int32_t i : order) {
    if (indexes[i] == std::exchange(previous, indexes[i])) return Refuse(fmt::format("index {} comes twice", previous));
    if (!(std::abs(values[i]) <= std::numeric_limits<float>::max())) {
      return Refuse(fmt::format("the value at index {} is {}, not a finite float", indexes[i], values[i]));
    }
    if (column_.width() == 0) width_ = std::max(width_, indexes[i] + 1);
    if (indexes[i] >= width_) {
      if (rules_.clip_sparse && column_.sparse()) continue;
      return Refuse(fmt::format("index {} is past the last, {}", indexes[i], width_ - 1));
    }
    if (!column_.sparse()) {
      cells_.numbers[dense_start + indexes[i]] = values[i];
    } else if (values[i] != 0) {
      cells_.sparse.columns.push_back(indexes[i]);
      cells_.sparse.values.push_back(static_cast<float>(values[i]));
    }
  }
  if (column_.sparse()) cells_.sparse.starts.push_back(std::ssize(cells_.sparse.columns));
  cells_.EndRow(kShortest);
  return absl::OkStatus();
}

// `other_type` is one under which the cell could be read.
absl::Status ColumnBuilder::Refuse(std::string_view cause, std::string_view other_type) const {
  if (rules_.fixed_types || other_type.empty()) {
    return absl::InvalidArgumentError(fmt::format("{}. Fix the cell.", cause));
  }
  return absl::InvalidArgumentError(fmt::format("{0}. Fix the cell, or pass --ignore {1} or --type {1}={2}.", cause,
                                                Printable(column_.name()), other_type));
}

}  // namespace akin
