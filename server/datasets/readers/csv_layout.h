#pragma once

#include <absl/status/statusor.h>

#include "server/datasets/readers/record_source.h"

namespace akin {

// Finds the delimiter, the header and where the rows start, from the first records of `source`'s text.
absl::StatusOr<Outline> FindCsvLayout(const RecordSource& source);

}  // namespace akin
