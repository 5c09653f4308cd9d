#pragma once

#include <cstdint>

#include "server/engine/core/matrix.h"

namespace akin {

// Whether two rows belong together. `left` is the row being placed; `right` stands for a neighborhood.
struct Question {
  RowIndex left = 0;
  RowIndex right = 0;
  // Earlier answers imply this one, but are in doubt.
  bool check = false;

  bool operator==(const Question&) const = default;
};

enum class Verdict : std::uint8_t { kSame, kDifferent, kSkip };

// Keep `left` and `right` in the order of the question: after repeated skips, it is `left` that is given up.
struct Answer {
  RowIndex left = 0;
  RowIndex right = 0;
  Verdict verdict = Verdict::kSkip;
  // Counted from 0. Keep the numbers dense.
  int annotator = 0;
  // Only rulings overrule a ruling. Of two that contradict each other, the later holds.
  bool ruling = false;
  // One of a scattered set (see QuestionLoop::AreScattered). It holds, but says nothing of what the clusters are.
  bool loose = false;

  bool operator==(const Answer&) const = default;
};

// The place of an answer in the sequence that the loop was given.
using AnswerIndex = std::int32_t;

}  // namespace akin
