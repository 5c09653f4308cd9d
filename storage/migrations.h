#pragma once

#include <span>
#include <string_view>

namespace akin {

// The scripts that take the database from each schema version to the next. A released script never changes.
std::span<const std::string_view> Migrations();

}  // namespace akin
