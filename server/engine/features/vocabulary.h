#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <string_view>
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
  const std::vector<std::string>& terms() const { return terms_; }

  // The term's number, or -1.
  int Find(std::string_view term) const {
    const auto found = numbers_.find(absl::string_view(term.data(), term.size()));
    return found == numbers_.end() ? -1 : found->second;
  }
  int Add(std::string_view term) {
    const auto [found, added] = numbers_.try_emplace(absl::string_view(term.data(), term.size()), size());
    if (added) terms_.emplace_back(term);
    return found->second;
  }

 private:
  std::vector<std::string> terms_;
  absl::flat_hash_map<std::string, int> numbers_;
};

}  // namespace akin
