#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

// Words or categories, numbered in the order in which they were first added.
class Vocabulary {
 public:
  Vocabulary() = default;
  explicit Vocabulary(std::span<const std::string> terms) {
    for (const std::string& term : terms) Add(term);
  }

  int size() const { return static_cast<int>(terms_.size()); }
  const std::vector<std::string>& terms() const& { return terms_; }
  std::vector<std::string> terms() && { return std::move(terms_); }

  // The term's number, or -1.
  int Find(std::string_view term) const {
    const auto find = [](const auto& numbers, const auto& key) {
      const auto found = numbers.find(key);
      return found == numbers.end() ? -1 : found->second;
    };
    return IsShort(term) ? find(short_numbers_, Pack(term)) : find(long_numbers_, std::string(term));
  }

  int Add(std::string_view term) {
    const int number = IsShort(term) ? short_numbers_.try_emplace(Pack(term), size()).first->second
                                     : long_numbers_.try_emplace(std::string(term), size()).first->second;
    if (number == size()) terms_.emplace_back(term);
    return number;
  }

 private:
  // Nearly every word fits in two integers, which hash and compare much faster than a string.
  using Packed = std::pair<std::uint64_t, std::uint64_t>;

  static bool IsShort(std::string_view term) { return term.size() < sizeof(Packed); }

  // The size and every byte, some of them twice, so that few branches depend on the size.
  static Packed Pack(std::string_view term) {
    const std::size_t size = term.size();
    const auto four = [&](std::size_t at) {
      std::uint32_t bytes = 0;
      std::memcpy(&bytes, term.data() + at, sizeof bytes);
      return std::uint64_t{bytes};
    };
    const auto one = [&](std::size_t at) { return std::uint64_t{static_cast<unsigned char>(term[at])}; };
    if (size < 4) return {size == 0 ? 0 : one(0) | (one(size / 2) << 8) | (one(size - 1) << 16), size};
    const std::size_t second = std::min<std::size_t>(4, size - 4);
    const std::size_t third = std::min<std::size_t>(8, size - 4);
    const std::uint64_t last_three = one(size - 3) | (one(size - 2) << 8) | (one(size - 1) << 16);
    return {four(0) | (four(second) << 32), (four(third) << 32) | (last_three << 8) | size};
  }

  std::vector<std::string> terms_;
  absl::flat_hash_map<Packed, int> short_numbers_;
  absl::flat_hash_map<std::string, int> long_numbers_;
};

}  // namespace akin
