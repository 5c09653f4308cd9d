#include "server/common/names.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

namespace akin {

std::string Collection::Name(std::int64_t id) const { return fmt::format("{}s/{}", noun_, id); }

absl::StatusOr<std::int64_t> Collection::Id(std::string_view name) const {
  const std::string prefix = fmt::format("{}s/", noun_);
  if (!name.starts_with(prefix)) {
    return absl::InvalidArgumentError(
        fmt::format(R"("{:.80}" is not the name of a {}, which looks like "{}".)", name, noun_, Name(1)));
  }
  std::int64_t id = 0;
  if (!absl::SimpleAtoi(std::string(name.substr(prefix.size())), &id) || id < 1) return NotFound(name);
  return id;
}

absl::Status Collection::NotFound(std::string_view name) const {
  return absl::NotFoundError(
      fmt::format(R"(There is no {0} "{1:.80}". List the {0}s to see their names.)", noun_, name));
}

absl::Status CheckLength(std::string_view field, std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("{} has {} bytes; the limit is {}.", field, text.size(), max_bytes));
}

}  // namespace akin
