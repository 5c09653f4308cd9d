#pragma once

#include <absl/status/statusor.h>

#include "server/datasets/readers/record_source.h"

namespace akin {

// Finds the delimiter, the header and where the rows start, from the first records of `source`'s text.
absl::StatusOr<Outline> FindCsvLayout(const RecordSource& source);

// The name of the only column of a file of text lines.
inline constexpr std::string_view kTextColumn = "text";

// Whether a .txt file is sentences, one on each line, whose commas and quotes are their own.
bool HoldsTextLines(const Input& input);

}  // namespace akin
