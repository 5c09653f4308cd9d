#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <vector>

#include "server/engine/questions/question_loop.h"
#include "server/engine/questions/strategy.h"

namespace akin {

// Chooses the next rows to ask about from one outlook. A choice depends on its arguments alone, not on earlier ones.
//
// The best-scoring rows tend to be near-duplicates, so a batch is made by coordinated matching: the strategy is played
// forward several times with answers drawn from its own chances, and the batch is what best matches those futures.
class RowChooser {
 public:
  RowChooser(const Situation& situation, const Outlook& outlook, Batching batching);

  // Up to `count` indexes of pool rows that are `free`.
  std::vector<int> Choose(int count, absl::FunctionRef<bool(int)> free);
  // Does ahead of time the work of choosing this many rows.
  void Prepare(int rows);

 private:
  // The rows that the strategy would take one after another.
  struct Future {
    Random random;
    std::vector<int> rows;
    std::unique_ptr<Outlook> ahead;
  };

  // Appends a row; false if the pool is used up.
  bool Extend(Future& future) const;
  std::vector<int> FirstFree(Future& future, int count, absl::FunctionRef<bool(int)> free) const;
  std::vector<int> MatchFutures(int count, absl::FunctionRef<bool(int)> free);

  const Situation& situation_;
  const Outlook& outlook_;
  std::vector<Future> futures_;
};

}  // namespace akin
