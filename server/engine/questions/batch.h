#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <span>
#include <vector>

#include "server/engine/questions/answer_graph.h"

namespace akin {

// Questions that are open at the same time, such that no answers to some of them could imply the answer to another.
class OpenQuestions {
 public:
  OpenQuestions(const AnswerGraph& graph, std::span<const Question> outstanding);

  // Whether some question is about placing this row, or its group.
  bool Placing(RowIndex row) const { return placing_.contains(KeyOf(row)); }
  // Adds the question unless it depends on the others.
  bool Add(const Question& question);

  // Without the outstanding ones.
  const std::vector<Question>& questions() const { return questions_; }

 private:
  // A group, or the complement of a row that no answer names.
  using Key = std::int64_t;

  Key KeyOf(RowIndex row) const;
  Key RootOf(Key key) const;
  bool AnyDenial(Key root, Key other_root) const;
  void Join(const Question& question);

  const AnswerGraph& graph_;
  std::vector<Question> questions_;
  // The sets that would be one group if every answer were "same": each key's root, and each root's groups.
  absl::flat_hash_map<Key, Key> parents_;
  absl::flat_hash_map<Key, std::vector<int>> joined_groups_;
  absl::flat_hash_set<Key> placing_;
  absl::flat_hash_set<RowIndex> checked_;
};

}  // namespace akin
