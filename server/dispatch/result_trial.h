#pragma once

#include <absl/status/status.h>

#include <string_view>

namespace akin {

class StoredTable;
namespace v1 {
class Result;
}

// Has a result's features and model place some of the table's rows, in a second process of this program. Their loaders
// take their matrices' shapes on trust, so a malformed one can crash what uses it. Returns INVALID_ARGUMENT if they
// fail.
absl::Status TryResult(const StoredTable& table, const v1::Result& summary, std::string_view details);

// The start of that process's main: `if (IsResultTrial(argc, argv)) return RunResultTrial();`.
bool IsResultTrial(int argc, const char* const* argv);
int RunResultTrial();

}  // namespace akin
