#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "server/engine/constraints/constraint.h"
#include "server/engine/core/random.h"

namespace akin {

// Random pairs of rows, answered from `labels`.
inline std::vector<PairConstraint> TruePairs(const Labels& labels, int count, std::uint64_t seed) {
  Random random(seed);
  std::vector<PairConstraint> pairs;
  while (std::ssize(pairs) < count) {
    const RowIndex left = random.Below(std::ssize(labels));
    const RowIndex right = random.Below(std::ssize(labels));
    if (left != right) pairs.push_back({left, right, labels[left] == labels[right]});
  }
  return pairs;
}

inline RowIndex CountBroken(std::span<const PairConstraint> pairs, const Labels& labels) {
  return std::ranges::count_if(pairs, [&](const PairConstraint& pair) {
    return pair.same ? labels[pair.left] != labels[pair.right] : labels[pair.left] == labels[pair.right];
  });
}

}  // namespace akin
