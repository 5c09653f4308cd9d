#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/columns/column_profile.h"

namespace akin {

// A column on its way to a type. What is already set in `column` stays.
struct ColumnDraft {
  v1::Column column;
  std::string heading;  // As the file has it, which may be empty or repeated.
};

// What is known of a file's conventions before its cells are read.
struct Conventions {
  v1::DecimalMark decimal_mark = v1::DECIMAL_MARK_UNSPECIFIED;
  v1::DateOrder date_order = v1::DATE_ORDER_UNSPECIFIED;
  char delimiter = ',';
  // The table only describes the rows of a matrix, so that its columns are not features unless the user says so.
  bool beside_matrix = false;
};

// Whether a heading may be that of an id, depending on whether its cells repeat.
bool MayNameId(std::string_view heading);

// Whether more rows, up to `max_rows`, that fit the type of those in `sample` could not change the column's type.
bool SampleSettlesType(const ColumnDraft& draft, const ColumnProfile& sample, const Conventions& conventions,
                       std::int64_t max_rows);

// Gives each column a type, a width, a way to read its cells and a note. Features are left with no role. A column
// with a stray or ambiguous cell gets the type of its other cells, so that reading it names that cell.
std::vector<v1::Column> TypeColumns(std::span<const ColumnDraft> drafts, std::span<const ColumnProfile> profiles,
                                    const Conventions& conventions);

}  // namespace akin
