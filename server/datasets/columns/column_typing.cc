#include "server/datasets/columns/column_typing.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "server/datasets/columns/column_builder.h"
#include "server/datasets/columns/dates.h"
#include "server/datasets/columns/numbers.h"
#include "server/datasets/columns/text.h"

namespace akin {
namespace {

// With fewer rows than this, counting up or never repeating may be chance.
constexpr int kRowsBeyondChance = 20;

// "id", "customer_id", "Order ID" and "userId", but not "acid" or "GRID".
bool NamesId(std::string_view heading) {
  constexpr auto kWords = std::to_array<std::string_view>({"id", "uid", "uuid", "guid", "rowid", "identifier"});
  const size_t mark = heading.find_last_of("_-. ");
  if (IsOneOf(mark == std::string_view::npos ? heading : heading.substr(mark + 1), kWords)) return true;
  return (TakeSuffix(heading, "Id") || TakeSuffix(heading, "ID")) && absl::ascii_islower(heading.back());
}

bool NamesRowNumber(std::string_view heading) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"", "#", "index", "idx", "row", "rownames", "row.names", "row_number",
                                       "rownumber", "row number", "no", "no.", "nr", "key", "serial", "level_0"});
  return IsOneOf(heading, kWords) || heading.starts_with("Unnamed: ");
}

// "No" in "Customer No.", "customer_No" and "CustomerNo".
std::string_view LastWordOf(std::string_view heading) {
  TakeSuffix(heading, ".");
  heading.remove_prefix(heading.find_last_of("_-. ") + 1);
  for (size_t at = heading.size(); at-- > 1;) {
    if (absl::ascii_isupper(heading[at]) && absl::ascii_islower(heading[at - 1])) return heading.substr(at);
  }
  return heading;
}

bool NamesCode(std::string_view heading) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"no", "nr", "num", "nbr", "number", "code", "key", "sku", "ref", "serial",
                                       "account", "phone", "barcode", "isbn", "ean", "upc"});
  return heading.ends_with('#') || IsOneOf(LastWordOf(heading), kWords);
}

// Quantities that tables often have one row for each value of.
bool HoldsYearsOrAges(const ColumnDraft& draft, const ColumnProfile& cells) {
  constexpr auto kWords = std::to_array<std::string_view>({"year", "years", "age"});
  return (cells.smallest >= 1500 && cells.largest <= 2200) || IsOneOf(LastWordOf(draft.heading), kWords);
}

// Ten or more digits, as many in every cell. Unlike timestamps, they do not all start alike.
bool HoldsLongCodes(const ColumnProfile& cells) {
  return cells.HoldsNaturals() && !cells.repeats && cells.smallest >= 1e9 && cells.largest > 2 * cells.smallest &&
         std::floor(std::log10(cells.smallest)) == std::floor(std::log10(cells.largest));
}

bool MostlyDistinct(const ColumnProfile& cells) { return cells.distinct.count() * 10 >= cells.present() * 9; }

// How much it takes to make a column an id. Less is asked while other columns are left to cluster by.
enum class IdEvidence : std::uint8_t { kHint, kClear, kNever };

std::string_view HintOfId(const ColumnDraft& draft, const ColumnProfile& cells) {
  constexpr int kManyRows = 50;
  if (!cells.HoldsNaturals()) return "";
  if (NamesCode(draft.heading) && MostlyDistinct(cells)) return "its name suggests it, and its cells differ";
  if (cells.plain >= kManyRows && !HoldsYearsOrAges(draft, cells) && cells.FillsRange()) return "it numbers the rows";
  if (cells.plain >= kRowsBeyondChance && HoldsLongCodes(cells)) return "its cells are long codes that differ";
  return "";
}

// Says why the column is an id, or nothing.
std::string_view ReasonForId(const ColumnDraft& draft, const ColumnProfile& cells, IdEvidence needed) {
  const bool holds_codes = cells.fractions + cells.vectors + cells.dates == 0 && cells.need_comma <= cells.words;
  if (needed == IdEvidence::kNever || !holds_codes) return "";
  const bool named = NamesRowNumber(draft.heading) || NamesId(draft.heading);
  if (cells.CountsRows() && (cells.plain >= kRowsBeyondChance || named)) return "it counts the rows";
  if (NamesId(draft.heading)) return "its name says so";
  if (named && MostlyDistinct(cells)) return "its name suggests it, and its cells differ";
  return needed == IdEvidence::kHint ? HintOfId(draft, cells) : "";
}

bool TellsRowsApart(const ColumnProfile& cells) {
  return cells.CountsRows() || MostlyDistinct(cells) || cells.FillsRange() || HoldsLongCodes(cells);
}

v1::ColumnType TypeOfWords(const ColumnProfile& cells) {
  if (cells.image_links * 2 > cells.present()) return v1::COLUMN_TYPE_IMAGE_LINK;
  const bool many = cells.present() >= kRowsBeyondChance;
  const std::int64_t distinct = cells.distinct.count();
  const bool varied = distinct * 2 > cells.present();
  const double breaks = static_cast<double>(cells.word_breaks) / static_cast<double>(cells.present());
  if ((breaks >= 3 && (varied || distinct > 100)) || (breaks >= 0.5 && varied && many)) return v1::COLUMN_TYPE_TEXT;
  return many && MostlyDistinct(cells) ? v1::COLUMN_TYPE_ID : v1::COLUMN_TYPE_CATEGORY;
}

v1::ColumnType TypeOfCells(const ColumnProfile& cells) {
  const auto most = [&](std::int64_t count) { return count * 2 >= cells.present(); };
  if (cells.present() == 0) return v1::COLUMN_TYPE_CATEGORY;
  if (most(cells.vectors)) return v1::COLUMN_TYPE_EMBEDDING;
  if (most(cells.dates)) return v1::COLUMN_TYPE_DATE;
  if (cells.padded_codes > 0 && cells.fractions == 0) {
    const bool distinct = cells.distinct.count() * 10 >= cells.counted_codes() * 9;
    return distinct && cells.present() >= kRowsBeyondChance ? v1::COLUMN_TYPE_ID : v1::COLUMN_TYPE_CATEGORY;
  }
  // "1st", "2nd" and "3rd", or seats "1A" and "1B", are names.
  const bool names = cells.mixed_units && cells.measures > cells.numbers && !IsCurrency(cells.unit) &&
                     !IsTimeForm(cells.unit) && cells.need_point + cells.need_comma == 0 &&
                     cells.distinct.count() <= kRowsBeyondChance;
  return most(cells.numbers + cells.measures) && !names ? v1::COLUMN_TYPE_NUMBER : TypeOfWords(cells);
}

v1::DecimalMark MarkShownBy(const ColumnProfile& cells) {
  if (cells.need_point + cells.need_comma == 0) return v1::DECIMAL_MARK_UNSPECIFIED;
  return cells.need_comma > cells.need_point ? v1::DECIMAL_MARK_COMMA : v1::DECIMAL_MARK_POINT;
}

// The order that fits the most dates, if one does.
v1::DateOrder OrderShownBy(const ColumnProfile& cells) {
  const auto [dmy, mdy, ymd] = cells.dates_in_order;
  if (ymd > std::max(dmy, mdy)) return v1::DATE_ORDER_YMD;
  if (dmy == mdy || (cells.year_may_lead && ymd == std::max(dmy, mdy))) return v1::DATE_ORDER_UNSPECIFIED;
  return dmy > mdy ? v1::DATE_ORDER_DMY : v1::DATE_ORDER_MDY;
}

// The convention that the columns of a type show, unless they disagree.
template <typename Convention>
Convention Shared(std::span<const ColumnProfile> profiles, v1::ColumnType type,
                  Convention (*shown_by)(const ColumnProfile&)) {
  Convention shared{};
  for (const ColumnProfile& cells : profiles) {
    const Convention shown = TypeOfCells(cells) == type ? shown_by(cells) : Convention{};
    if (shown != Convention{} && shared != Convention{} && shown != shared) return {};
    if (shown != Convention{}) shared = shown;
  }
  return shared;
}

template <typename Convention>
Convention FirstKnown(std::initializer_list<Convention> candidates) {
  const auto known = std::ranges::find_if(candidates, [](Convention each) { return each != Convention{}; });
  return known == candidates.end() ? Convention{} : *known;
}

// Semicolons come from places that write 1.234 for a thousand, and only commas rule out a decimal comma in 1,234.
v1::DecimalMark UsualMark(const ColumnProfile& cells, char delimiter) {
  const bool in_doubt =
      (delimiter == ';' && cells.either_with_point > 0) || (delimiter != ',' && cells.either_with_comma > 0);
  return in_doubt ? v1::DECIMAL_MARK_UNSPECIFIED : v1::DECIMAL_MARK_POINT;
}

void ChooseReading(const ColumnProfile& cells, const Conventions& given, const Conventions& shared,
                   v1::Column& column) {
  column.set_width(HoldsStrings(column.type()) || column.type() == v1::COLUMN_TYPE_DATE ? 1 : std::max(cells.width, 1));
  if (column.type() == v1::COLUMN_TYPE_NUMBER) {
    if (cells.vectors < cells.numbers + cells.measures) column.set_width(1);
    column.set_decimal_mark(
        FirstKnown({given.decimal_mark, MarkShownBy(cells), shared.decimal_mark, UsualMark(cells, given.delimiter)}));
    // One "12,5O" among bare numbers is a slip, and 5% beside 0.05 is on another scale.
    if (IsCurrency(cells.unit) || cells.numbers == 0) column.set_unit(cells.unit);
  } else if (column.type() == v1::COLUMN_TYPE_DATE && cells.ordered_dates > 0) {
    column.set_date_order(FirstKnown({given.date_order, OrderShownBy(cells), shared.date_order}));
  }
}

bool EveryCellFits(const ColumnProfile& cells, const v1::Column& column) {
  switch (column.type()) {
    case v1::COLUMN_TYPE_NUMBER:
      return cells.numbers + (column.unit().empty() ? 0 : cells.measures) == cells.present() && !cells.mixed_units &&
             cells.infinite == 0 && column.decimal_mark() != v1::DECIMAL_MARK_UNSPECIFIED &&
             (column.decimal_mark() == v1::DECIMAL_MARK_POINT ? cells.need_comma : cells.need_point) == 0;
    case v1::COLUMN_TYPE_DATE:
      return cells.present() == (column.date_order() == v1::DATE_ORDER_UNSPECIFIED
                                     ? cells.dates - cells.ordered_dates
                                     : cells.dates_in_order[column.date_order() - 1]);
    case v1::COLUMN_TYPE_EMBEDDING:
      return cells.vectors == cells.present() && !cells.mixed_widths;
    default:
      return true;
  }
}

std::string NoteOn(const ColumnProfile& cells, const v1::Column& column) {
  if (cells.present() == 0) return "Has no values.";
  switch (column.type()) {
    case v1::COLUMN_TYPE_NUMBER: {
      if (IsTimeForm(column.unit())) return fmt::format("Times ({}), read as seconds.", column.unit());
      const bool comma = column.decimal_mark() == v1::DECIMAL_MARK_COMMA;
      const bool grouped = (comma ? cells.either_with_point : cells.either_with_comma) > 0;
      return fmt::format("Numbers{}{}{}.", column.unit().empty() ? "" : " in " + column.unit(),
                         comma && cells.need_comma + cells.either_with_comma > 0 ? ", with a decimal comma" : "",
                         grouped ? fmt::format("; 1{}234 is read as 1234", comma ? '.' : ',') : "");
    }
    case v1::COLUMN_TYPE_DATE: {
      constexpr std::array kOrders = {"", ", day first", ", month first", ", year first"};
      return fmt::format("Dates{}.", kOrders[column.date_order()]);
    }
    case v1::COLUMN_TYPE_EMBEDDING:
      return fmt::format("Vectors of {} numbers.", column.width());
    case v1::COLUMN_TYPE_CATEGORY:
      return "Categories.";
    case v1::COLUMN_TYPE_IMAGE_LINK:
      return "Links to images.";
    case v1::COLUMN_TYPE_ID:
      return "Ids.";
    default:
      return "Free text.";
  }
}

v1::Column TypeColumn(const ColumnDraft& draft, const ColumnProfile& cells, const Conventions& given,
                      const Conventions& shared, IdEvidence needed) {
  v1::Column column = draft.column;
  const bool wanted = column.role() == v1::COLUMN_ROLE_FEATURE;
  const bool found = column.type() == v1::COLUMN_TYPE_UNSPECIFIED;
  std::string_view id_reason;
  if (found && column.role() == v1::COLUMN_ROLE_ID) {
    column.set_type(v1::COLUMN_TYPE_ID);
  } else if (found && column.role() == v1::COLUMN_ROLE_LABEL) {
    column.set_type(v1::COLUMN_TYPE_CATEGORY);
  } else if (found && column.role() == v1::COLUMN_ROLE_WEIGHT) {
    column.set_type(v1::COLUMN_TYPE_NUMBER);
  } else if (found) {
    id_reason = wanted ? "" : ReasonForId(draft, cells, needed);
    column.set_type(id_reason.empty() ? TypeOfCells(cells) : v1::COLUMN_TYPE_ID);
    if (column.type() == v1::COLUMN_TYPE_ID && id_reason.empty()) {
      id_reason = "its cells are single words that hardly repeat";
      if (wanted || needed == IdEvidence::kNever) column.set_type(v1::COLUMN_TYPE_TEXT);
    }
  }
  if (column.role() == v1::COLUMN_ROLE_UNSPECIFIED && (cells.present() == 0 || (given.beside_matrix && found)) &&
      column.type() != v1::COLUMN_TYPE_ID) {
    column.set_role(v1::COLUMN_ROLE_IGNORED);
  }
  if (column.role() == v1::COLUMN_ROLE_UNSPECIFIED && found && column.type() == v1::COLUMN_TYPE_ID &&
      !TellsRowsApart(cells)) {
    column.set_role(v1::COLUMN_ROLE_IGNORED);  // It names something else than the rows.
  }
  ChooseReading(cells, given, shared, column);
  if (found && column.role() == v1::COLUMN_ROLE_IGNORED && !EveryCellFits(cells, column)) {
    column.set_type(v1::COLUMN_TYPE_TEXT);
    column.set_width(1);
  }
  column.set_note(
      column.type() == v1::COLUMN_TYPE_ID && !id_reason.empty()
          ? fmt::format("An id, since {}. To cluster by it, pass --feature {}.", id_reason, Printable(column.name()))
          : NoteOn(cells, column));
  return column;
}

bool BecomesFeature(const v1::Column& column) {
  return column.role() == v1::COLUMN_ROLE_FEATURE ||
         (column.role() == v1::COLUMN_ROLE_UNSPECIFIED && column.type() != v1::COLUMN_TYPE_ID &&
          column.type() != v1::COLUMN_TYPE_IMAGE_LINK);
}

}  // namespace

bool MayNameId(std::string_view heading) { return NamesId(heading) || NamesRowNumber(heading) || NamesCode(heading); }

bool SampleSettlesType(const ColumnDraft& draft, const ColumnProfile& sample, const Conventions& conventions,
                       std::int64_t max_rows) {
  const v1::Column& column = draft.column;
  if (column.role() == v1::COLUMN_ROLE_ID || column.role() == v1::COLUMN_ROLE_LABEL) return sample.present() > 0;
  if (sample.present() == 0 || sample.CountsRows() || sample.padded_codes > 0) return false;
  if (sample.fractions + sample.need_comma == 0 && MayNameId(draft.heading)) return false;
  const bool may_fill_range = sample.largest - sample.smallest < static_cast<double>(max_rows);
  if (sample.HoldsNaturals() && !sample.repeats && (may_fill_range || HoldsLongCodes(sample))) return false;
  // With only cells such as 1.234 so far, later ones may show a decimal comma.
  const bool mark_known =
      MarkShownBy(sample) != v1::DECIMAL_MARK_UNSPECIFIED ||
      (sample.either_with_comma == 0 && (sample.either_with_point == 0 || conventions.delimiter == ','));
  return sample.vectors == sample.present() || (sample.numbers == sample.present() && mark_known);
}

std::vector<v1::Column> TypeColumns(std::span<const ColumnDraft> drafts, std::span<const ColumnProfile> profiles,
                                    const Conventions& conventions) {
  const Conventions shared = {Shared(profiles, v1::COLUMN_TYPE_NUMBER, MarkShownBy),
                              Shared(profiles, v1::COLUMN_TYPE_DATE, OrderShownBy)};
  const auto type_all = [&](IdEvidence needed) {
    std::vector<v1::Column> columns;
    columns.reserve(drafts.size());
    for (size_t i = 0; i < drafts.size(); ++i) {
      columns.push_back(TypeColumn(drafts[i], profiles[i], conventions, shared, needed));
    }
    return columns;
  };
  std::vector<v1::Column> columns = type_all(IdEvidence::kHint);
  if (conventions.beside_matrix || std::ranges::any_of(columns, BecomesFeature)) return columns;
  return type_all(drafts.size() == 1 ? IdEvidence::kNever : IdEvidence::kClear);
}

}  // namespace akin
