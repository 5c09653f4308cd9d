#include "server/common/pages.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>

namespace akin {

absl::StatusOr<Page> Page::Of(std::string_view listing, std::string_view token, int size, int usual_size,
                              int max_size) {
  if (size < 0) return absl::InvalidArgumentError(fmt::format("page_size is {}; it cannot be negative.", size));
  std::int64_t position = 0;
  if (!token.empty()) {
    std::string decoded;
    const bool readable = absl::WebSafeBase64Unescape(std::string(token), &decoded);
    absl::string_view rest = decoded;
    if (!readable || !absl::ConsumePrefix(&rest, fmt::format("{}@", listing)) || !absl::SimpleAtoi(rest, &position) ||
        position < 0) {
      return absl::InvalidArgumentError(
          "page_token is not from this listing. Pass the last page's next_page_token, or none to start again.");
    }
  }
  return Page(listing, position, size == 0 ? usual_size : std::min(size, max_size));
}

std::string Page::TokenAt(std::int64_t position) const {
  return absl::WebSafeBase64Escape(fmt::format("{}@{}", listing_, position));
}

}  // namespace akin
