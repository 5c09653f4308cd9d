#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace akin {

// A page stops growing at this size, which keeps it under gRPC's default limit of 4 MiB.
inline constexpr size_t kMaxPageBytes = 2 << 20;

// The part of a listing that a request asks for.
class Page {
 public:
  // `listing` names what is listed: a token of another listing is refused. A `size` of 0 means `usual_size`.
  static absl::StatusOr<Page> Of(std::string_view listing, std::string_view token, int size, int usual_size = 100,
                                 int max_size = 1000);

  // 0 on the first page, and otherwise what was given to TokenAt.
  std::int64_t position() const { return position_; }
  int size() const { return size_; }
  std::string TokenAt(std::int64_t position) const;

 private:
  Page(std::string_view listing, std::int64_t position, int size)
      : listing_(listing), position_(position), size_(size) {}

  std::string listing_;
  std::int64_t position_;
  int size_;
};

}  // namespace akin
