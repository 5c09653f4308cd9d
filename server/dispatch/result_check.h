#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string_view>

#include "akin/v1/result.pb.h"
#include "server/datasets/stored_table.h"

// The server reads its own results without checks, so one from a worker is checked once, as it arrives. Both functions
// return INVALID_ARGUMENT for a result that is unsound. A sound one may still be a poor clustering.
namespace akin {

absl::Status CheckResultSize(RowIndex rows, std::int64_t file_bytes);

// `file` is the result's, and is aligned.
absl::Status CheckResult(const StoredTable& table, const v1::Result& summary, std::string_view file);

}  // namespace akin
