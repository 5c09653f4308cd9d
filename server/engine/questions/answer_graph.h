#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <vector>

#include "server/engine/questions/answer.h"

namespace akin {

// Rows are nodes, answers are edges, and the nodes are split into groups so that little weight of answers is
// contradicted. An answer holds if it says "same" within a group or "different" between two; otherwise it is
// overruled. Every group is connected by "same" answers, so only answers ever overrule an answer.
class AnswerGraph {
 public:
  struct Node {
    RowIndex row = 0;
    int group = 0;
    int skips = 0;    // Of questions with this row on the left.
    int skipped = 0;  // Of questions with this row on the right.
    absl::InlinedVector<AnswerIndex, 4> answers;
  };

  // Nodes are numbered as their rows are first met. A new node is a group of its own.
  int AddNode(RowIndex row);
  void Add(const Answer& answer);

  // -1 for a row that is no node.
  int NodeOf(RowIndex row) const;
  const Node& node(int node) const { return nodes_[node]; }
  int nodes() const { return static_cast<int>(nodes_.size()); }

  // A group's number stays with its larger part through merges and splits. One that was merged away is empty.
  std::span<const int> members(int group) const { return groups_[group]; }
  int groups() const { return static_cast<int>(groups_.size()); }

  const std::vector<Answer>& answers() const { return answers_; }
  int LeftNode(AnswerIndex answer) const { return ends_[answer].first; }
  int RightNode(AnswerIndex answer) const { return ends_[answer].second; }
  int OtherEnd(AnswerIndex answer, int node) const { return LeftNode(answer) + RightNode(answer) - node; }
  // 1 for "same", -1 for "different", 0 for a skip. A ruling outweighs all ordinary answers together.
  std::int64_t Weight(AnswerIndex answer) const;
  bool Overruled(AnswerIndex answer) const;
  bool Asked(int node, int other) const;

  void ForEachAnswerBetween(int group, int other, absl::FunctionRef<void(AnswerIndex)> visit) const;
  // The sum of the weights between two groups. Never positive, or they would be one.
  std::int64_t NetWeight(int group, int other) const;
  // Whether any answer says that two groups differ.
  bool Denies(int group, int other) const;
  // The sum of the weights from `nodes` to each group, leaving out the answers among `nodes` themselves.
  absl::flat_hash_map<int, std::int64_t> NetWeights(std::span<const int> nodes) const;
  // The answers that hold along a shortest path between the ends of an overruled one, and say the opposite.
  std::vector<AnswerIndex> ChainAgainst(AnswerIndex overruled) const;

 private:
  struct Move {
    std::vector<int> nodes;
    std::int64_t gain = 0;
  };

  void Merge(int group, int other);
  void MergeWhileFavored(int node);
  // Makes `nodes` a group, splits what they leave behind into its connected parts, and merges what then belongs.
  void Detach(std::span<const int> nodes);
  void SplitIntoComponents(int group, std::span<const int> apart);
  void Reconcile(int left, int right, bool same);
  Move Evaluate(std::vector<int> nodes) const;
  std::vector<int> CutOff(int source, std::span<const int> sinks) const;
  std::vector<int> RuledWith(int node) const;
  std::vector<int> Objectors(int node, int other_group) const;

  std::vector<Node> nodes_;
  absl::flat_hash_map<RowIndex, int> node_of_row_;
  std::vector<std::vector<int>> groups_;
  std::vector<Answer> answers_;
  std::vector<std::pair<int, int>> ends_;
};

}  // namespace akin
