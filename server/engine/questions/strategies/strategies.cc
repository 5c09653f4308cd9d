#include "server/engine/questions/strategies/strategies.h"

#include <algorithm>
#include <functional>

#include "server/engine/questions/strategies/published.h"

namespace akin {

std::span<const Strategy> Strategies() {
  static constexpr Strategy kStrategies[] = {
      {.name = "auto", .assess = AssessByVarianceReduction, .exhaustive = false},
      {.name = "random", .assess = AssessAtRandom},
      {.name = "explore-consolidate", .assess = AssessByExploring},
      {.name = "min-max", .assess = AssessByMinMax},
      {.name = "pairwise-uncertainty", .assess = AssessByPairwiseUncertainty},
      {.name = "npu", .assess = AssessByNormalizedUncertainty},
  };
  return kStrategies;
}

float ExpectedQuestions(Eigen::ArrayXf chances, int most) {
  const RowIndex sure_to_be_last = std::clamp<RowIndex>(most, 1, chances.size()) - 1;
  std::partial_sort(chances.begin(), chances.begin() + sure_to_be_last, chances.end(), std::greater());
  float questions = 1;
  float unplaced = 1;
  for (const float chance : chances.head(sure_to_be_last)) questions += unplaced -= chance;
  return questions;
}

}  // namespace akin
