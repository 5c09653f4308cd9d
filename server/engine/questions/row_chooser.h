#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <vector>

#include "server/engine/questions/question_loop.h"
#include "server/engine/questions/strategy.h"

namespace akin {

// Chooses the next rows to ask about from one outlook. A choice depends on its arguments alone, not on earlier ones.
class RowChooser {
 public:
  RowChooser(const Situation& situation, const Outlook& outlook, Batching batching);

  // Up to `count` indexes of pool rows that are `free`.
  std::vector<int> Choose(int count, absl::FunctionRef<bool(int)> free);
  // Does ahead of time the work of choosing this many rows.
  void Prepare(int rows);

 private:
  // Appends to `sequence_`; false if the pool is used up.
  bool Extend();

  const Situation& situation_;
  const Outlook& outlook_;
  // The rows that the strategy would take one after another, if each went to its likeliest neighborhood.
  std::vector<int> sequence_;
  std::unique_ptr<Outlook> ahead_;
};

}  // namespace akin
