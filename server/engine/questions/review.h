#pragma once

#include <vector>

#include "server/engine/questions/planner.h"
#include "server/engine/questions/question_loop.h"

// What a campaign's owner wants to know about its answers.
namespace akin {

std::vector<Neighborhood> ListNeighborhoods(const Evidence& evidence);
std::vector<RowIndex> ListAnchors(const Evidence& evidence);
std::vector<Conflict> ListConflicts(const Evidence& evidence);
std::vector<AnnotatorRecord> RateAnnotators(Planner& planner);
LoopProgress MeasureProgress(Planner& planner);

}  // namespace akin
