#pragma once

#include <string>
#include <string_view>

namespace akin {

// Appends a CSV cell that stays text in a spreadsheet: what would run as a formula starts with an apostrophe.
void AppendCsvText(std::string_view text, std::string& out);

// Appends a JSON string. `text` is UTF-8.
void AppendJsonText(std::string_view text, std::string& out);

}  // namespace akin
