#pragma once

#include <memory>

#include "server/engine/questions/strategy.h"

// The strategies of the literature.
namespace akin {

// Basu et al., 2004: the farthest row until there are k neighborhoods, and then any row.
std::unique_ptr<Outlook> AssessByExploring(const Situation& situation);

// Mallapragada et al., 2008: explores likewise, and then takes the row that is least similar to every placed one.
std::unique_ptr<Outlook> AssessByMinMax(const Situation& situation);

// Huang and Lam, 2007: the row whose chance of being with some placed row is nearest one half.
std::unique_ptr<Outlook> AssessByPairwiseUncertainty(const Situation& situation);

// Xiong, Azimi and Fern, 2014: the row with the most entropy over the neighborhoods for each question that it costs.
std::unique_ptr<Outlook> AssessByNormalizedUncertainty(const Situation& situation);

}  // namespace akin
