#pragma once

#include <string>
#include <vector>

namespace akin {

// The columns that a file of rows gains with their codes. A model with memberships also reconstructs.
inline std::vector<std::string> CodeColumns(int code_size, int membership_count) {
  std::vector<std::string> columns;
  columns.reserve(code_size + membership_count + 1);
  for (int unit = 0; unit < code_size; ++unit) columns.push_back("code_" + std::to_string(unit));
  for (int id = 0; id < membership_count; ++id) columns.push_back("membership_" + std::to_string(id));
  if (membership_count > 0) columns.emplace_back("reconstruction_error");
  return columns;
}

}  // namespace akin
