#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "proto/status/macros.h"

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

  // Adds `message_of(record)` to `out` until the page is full, and returns the next page's token, or "" if no record
  // is left. `records` are up to size() + 1 of those whose ascending `id` is above position().
  template <typename Records, typename MessageOf, typename Out>
  absl::StatusOr<std::string> FillById(const Records& records, const MessageOf& message_of, Out& out) const {
    size_t bytes = 0;
    std::int64_t last_id = 0;
    for (const auto& record : records) {
      ASSIGN_OR_RETURN(auto message, message_of(record));
      bytes += message.ByteSizeLong();
      if (Full(out.size(), bytes)) return TokenAt(last_id);
      out.Add(std::move(message));
      last_id = record.id;
    }
    return "";
  }

  // The same for a listing of `count` items, of which `message_at(index)` makes each.
  template <typename MessageAt, typename Out>
  std::string FillByIndex(std::int64_t count, const MessageAt& message_at, Out& out) const {
    size_t bytes = 0;
    for (std::int64_t index = position_; index < count; ++index) {
      auto message = message_at(index);
      bytes += message.ByteSizeLong();
      if (Full(out.size(), bytes)) return TokenAt(index);
      out.Add(std::move(message));
    }
    return "";
  }

 private:
  Page(std::string_view listing, std::int64_t position, int size)
      : listing_(listing), position_(position), size_(size) {}

  bool Full(int items, size_t bytes_with_next) const {
    return items == size_ || (items > 0 && bytes_with_next > kMaxPageBytes);
  }

  std::string listing_;
  std::int64_t position_;
  int size_;
};

}  // namespace akin
