#pragma once

#include <span>
#include <vector>

#include "server/engine/questions/batch.h"
#include "server/engine/questions/estimator.h"

namespace akin {

struct ProposalRequest {
  int count = 1;
  int annotator = 0;
  std::span<const Question> outstanding;
  int clusters = 0;
  bool exhaustive = false;
};

// The most useful questions, in this order: those that finish placing a row, checks of doubtful answers, whether
// two neighborhoods are one, new rows, and at the very end whatever is still not implied.
std::vector<Question> ProposeQuestions(const ProposalRequest& request, const Sample& sample, const Evidence& evidence,
                                       Plan& plan, const Estimator& estimator);

}  // namespace akin
