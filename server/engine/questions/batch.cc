#include "server/engine/questions/batch.h"

#include <algorithm>
#include <utility>

namespace akin {

OpenQuestions::OpenQuestions(const AnswerGraph& graph, std::span<const Question> outstanding) : graph_(graph) {
  for (const Question& question : outstanding) Join(question);
}

OpenQuestions::Key OpenQuestions::KeyOf(RowIndex row) const {
  const int node = graph_.NodeOf(row);
  return node < 0 ? ~row : graph_.node(node).group;
}

OpenQuestions::Key OpenQuestions::RootOf(Key key) const {
  for (auto found = parents_.find(key); found != parents_.end(); found = parents_.find(key)) key = found->second;
  return key;
}

bool OpenQuestions::AnyDenial(Key root, Key other_root) const {
  if (root < 0 || other_root < 0) return false;
  const auto groups_of = [&](Key key) {
    const auto found = joined_groups_.find(key);
    std::vector<int> groups = found == joined_groups_.end() ? std::vector<int>() : found->second;
    groups.push_back(static_cast<int>(key));
    return groups;
  };
  const std::vector<int> others = groups_of(other_root);
  return std::ranges::any_of(groups_of(root), [&](int group) {
    return std::ranges::any_of(others, [&](int other) { return graph_.Denies(group, other); });
  });
}

void OpenQuestions::Join(const Question& question) {
  if (question.check) checked_.insert({question.left, question.right});
  if (KeyOf(question.left) == KeyOf(question.right)) return;
  placing_.insert(KeyOf(question.left));
  Key child = RootOf(KeyOf(question.left));
  Key root = RootOf(KeyOf(question.right));
  if (child == root) return;
  if (root < 0) std::swap(child, root);  // A set that has a group has one as its root.
  parents_[child] = root;
  if (child < 0) return;
  std::vector<int> groups = std::move(joined_groups_[child]);
  groups.push_back(static_cast<int>(child));
  joined_groups_[root].insert(joined_groups_[root].end(), groups.begin(), groups.end());
}

bool OpenQuestions::Add(const Question& question) {
  const Key left = RootOf(KeyOf(question.left));
  const Key right = RootOf(KeyOf(question.right));
  if (question.check) {
    const bool joined = left == right && KeyOf(question.left) != KeyOf(question.right);
    if (joined || checked_.contains(question.left)) return false;
  } else if (left == right || AnyDenial(left, right)) {
    return false;
  }
  Join(question);
  questions_.push_back(question);
  return true;
}

}  // namespace akin
