#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace akin::http {

// Each value is JSON already.
using JsonMembers = std::vector<std::pair<std::string, std::string>>;

std::string JsonText(std::string_view text);
std::string JsonObject(const JsonMembers& members);
std::string JsonArray(const std::vector<std::string>& values);

}  // namespace akin::http
