#pragma once

#include <memory>

#include "server/engine/questions/strategy.h"

namespace akin {

// The default: the row whose answer removes the most uncertainty from the others, for each question that it costs.
std::unique_ptr<Outlook> AssessByVarianceReduction(const Situation& situation);

// The baseline: any row.
std::unique_ptr<Outlook> AssessAtRandom(const Situation& situation);

// The mean number of questions that place a row when it is asked against the likeliest neighborhood first, and
// against `most` at most.
float ExpectedQuestions(Eigen::ArrayXf chances, int most);

}  // namespace akin
