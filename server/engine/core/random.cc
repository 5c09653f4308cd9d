#include "server/engine/core/random.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_set>

namespace akin {

double Random::Normal() {
  const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
  return radius * std::cos(2 * std::numbers::pi * Uniform());
}

std::vector<RowIndex> Random::Sample(RowIndex rows, RowIndex count) {
  // Floyd's algorithm: the cost follows the sample, not the rows.
  std::unordered_set<RowIndex> chosen;
  for (RowIndex last = rows - std::min(count, rows); last < rows; ++last) {
    if (!chosen.insert(Below(last + 1)).second) chosen.insert(last);
  }
  std::vector<RowIndex> sample(chosen.begin(), chosen.end());
  std::ranges::sort(sample);
  return sample;
}

}  // namespace akin
