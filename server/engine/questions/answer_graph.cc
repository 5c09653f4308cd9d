#include "server/engine/questions/answer_graph.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace akin {
namespace {

constexpr std::int64_t kRulingWeight = std::int64_t{1} << 36;
// Later rulings weigh more, by more than ordinary answers around one pair are likely to.
constexpr std::int64_t kRulingStep = 1 << 10;

// A breadth-first search over states, each reached by an answer from an earlier one.
class AnswerSearch {
 public:
  explicit AnswerSearch(int start) { Reach(start, start, -1); }

  void Reach(int state, int from, AnswerIndex answer) {
    if (steps_.try_emplace(state, from, answer).second) reached_.push_back(state);
  }
  const std::vector<int>& reached() const { return reached_; }

  // The state that each step left and the answer that it took, from `state` back to the start.
  std::vector<std::pair<int, AnswerIndex>> PathBack(int state) const {
    std::vector<std::pair<int, AnswerIndex>> path;
    for (; state != reached_.front(); state = path.back().first) path.push_back(steps_.at(state));
    return path;
  }

 private:
  std::vector<int> reached_;
  absl::flat_hash_map<int, std::pair<int, AnswerIndex>> steps_;
};

}  // namespace

int AnswerGraph::AddNode(RowIndex row) {
  const auto [found, added] = node_of_row_.try_emplace(row, nodes());
  if (added) {
    Node& added_node = nodes_.emplace_back();
    added_node.row = row;
    added_node.group = groups();
    groups_.push_back({found->second});
  }
  return found->second;
}

int AnswerGraph::NodeOf(RowIndex row) const {
  const auto found = node_of_row_.find(row);
  return found == node_of_row_.end() ? -1 : found->second;
}

void AnswerGraph::Add(const Answer& answer) {
  const int right = AddNode(answer.right);
  const int left = AddNode(answer.left);
  const auto index = static_cast<AnswerIndex>(answers_.size());
  answers_.push_back(answer);
  ends_.emplace_back(left, right);
  nodes_[left].answers.push_back(index);
  nodes_[right].answers.push_back(index);
  if (answer.verdict == Verdict::kSkip) {
    ++nodes_[left].skips;
    ++nodes_[right].skipped;
  } else if (Overruled(index)) {
    Reconcile(left, right, answer.verdict == Verdict::kSame);
  }
}

std::int64_t AnswerGraph::Weight(AnswerIndex answer) const {
  if (answers_[answer].verdict == Verdict::kSkip) return 0;
  const std::int64_t size = answers_[answer].ruling ? kRulingWeight + (kRulingStep * answer) : 1;
  return answers_[answer].verdict == Verdict::kSame ? size : -size;
}

bool AnswerGraph::Overruled(AnswerIndex answer) const {
  const bool together = nodes_[LeftNode(answer)].group == nodes_[RightNode(answer)].group;
  return answers_[answer].verdict == (together ? Verdict::kDifferent : Verdict::kSame);
}

bool AnswerGraph::Asked(int node, int other) const {
  if (nodes_[node].answers.size() > nodes_[other].answers.size()) std::swap(node, other);
  return std::ranges::any_of(nodes_[node].answers, [&](AnswerIndex answer) { return OtherEnd(answer, node) == other; });
}

void AnswerGraph::ForEachAnswerBetween(int group, int other, absl::FunctionRef<void(AnswerIndex)> visit) const {
  if (groups_[group].size() > groups_[other].size()) std::swap(group, other);
  for (const int node : groups_[group]) {
    for (const AnswerIndex answer : nodes_[node].answers) {
      if (nodes_[OtherEnd(answer, node)].group == other) visit(answer);
    }
  }
}

std::int64_t AnswerGraph::NetWeight(int group, int other) const {
  std::int64_t net = 0;
  ForEachAnswerBetween(group, other, [&](AnswerIndex answer) { net += Weight(answer); });
  return net;
}

bool AnswerGraph::Denies(int group, int other) const {
  bool denies = false;
  ForEachAnswerBetween(group, other, [&](AnswerIndex answer) { denies = denies || Weight(answer) < 0; });
  return denies;
}

absl::flat_hash_map<int, std::int64_t> AnswerGraph::NetWeights(std::span<const int> nodes) const {
  const absl::flat_hash_set<int> inside(nodes.begin(), nodes.end());
  absl::flat_hash_map<int, std::int64_t> net;
  for (const int node : nodes) {
    for (const AnswerIndex answer : nodes_[node].answers) {
      const int other = OtherEnd(answer, node);
      if (Weight(answer) != 0 && !inside.contains(other)) net[nodes_[other].group] += Weight(answer);
    }
  }
  return net;
}

std::vector<AnswerIndex> AnswerGraph::ChainAgainst(AnswerIndex overruled) const {
  const int start = LeftNode(overruled);
  const int goal = RightNode(overruled);
  AnswerSearch search(start);
  for (std::size_t next = 0; next < search.reached().size(); ++next) {
    const int node = search.reached()[next];
    if (node == goal) break;
    for (const AnswerIndex answer : nodes_[node].answers) {
      const int other = OtherEnd(answer, node);
      const bool onward = nodes_[other].group == nodes_[node].group || nodes_[other].group == nodes_[goal].group;
      if (onward && Weight(answer) != 0 && !Overruled(answer)) search.Reach(other, node, answer);
    }
  }
  std::vector<AnswerIndex> chain;
  for (const auto& step : search.PathBack(goal)) chain.push_back(step.second);
  std::ranges::reverse(chain);
  return chain;
}

void AnswerGraph::Merge(int group, int other) {
  if (std::pair(groups_[group].size(), other) < std::pair(groups_[other].size(), group)) std::swap(group, other);
  for (const int node : std::exchange(groups_[other], {})) {
    nodes_[node].group = group;
    groups_[group].push_back(node);
  }
}

void AnswerGraph::MergeWhileFavored(int node) {
  while (true) {
    std::pair<std::int64_t, int> best = {0, 0};
    for (const auto& [group, net] : NetWeights(groups_[nodes_[node].group])) best = std::max(best, {net, -group});
    if (best.first <= 0) return;
    Merge(nodes_[node].group, -best.second);
  }
}

void AnswerGraph::SplitIntoComponents(int group, std::span<const int> apart) {
  const absl::flat_hash_set<int> leaving(apart.begin(), apart.end());
  absl::flat_hash_set<int> unseen(groups_[group].begin(), groups_[group].end());
  std::vector<std::vector<int>> parts;
  for (const int first : groups_[group]) {
    if (unseen.erase(first) == 0) continue;
    std::vector<int>& part = parts.emplace_back(1, first);
    for (std::size_t next = 0; next < part.size(); ++next) {
      const int node = part[next];
      for (const AnswerIndex answer : nodes_[node].answers) {
        const int other = OtherEnd(answer, node);
        if (Weight(answer) > 0 && leaving.contains(other) == leaving.contains(node) && unseen.erase(other) > 0) {
          part.push_back(other);
        }
      }
    }
    std::ranges::sort(part);
  }
  std::iter_swap(parts.begin(), std::ranges::max_element(parts, {}, &std::vector<int>::size));
  groups_[group] = std::move(parts.front());
  for (std::vector<int>& part : std::span(parts).subspan(1)) {
    for (const int node : part) nodes_[node].group = groups();
    groups_.push_back(std::move(part));
  }
}

void AnswerGraph::Detach(std::span<const int> nodes) {
  const int first_new = groups();
  std::vector<int> touched = {nodes_[nodes.front()].group};
  if (nodes_[nodes.back()].group != touched.front()) touched.push_back(nodes_[nodes.back()].group);
  for (const int group : touched) SplitIntoComponents(group, nodes);
  for (int group = first_new; group < groups(); ++group) touched.push_back(group);
  MergeWhileFavored(nodes.front());
  for (const int group : touched) {
    if (!groups_[group].empty()) MergeWhileFavored(groups_[group].front());
  }
}

// What it gains to take `nodes` out of their groups, and into the group that they are most tied to, if any.
AnswerGraph::Move AnswerGraph::Evaluate(std::vector<int> nodes) const {
  const absl::flat_hash_set<int> inside(nodes.begin(), nodes.end());
  std::int64_t gain = 0;
  for (const int node : nodes) {
    for (const AnswerIndex answer : nodes_[node].answers) {
      const int other = OtherEnd(answer, node);
      const bool together = nodes_[other].group == nodes_[node].group;
      if (together && !inside.contains(other)) gain -= Weight(answer);
      if (!together && inside.contains(other) && node < other) gain += Weight(answer);
    }
  }
  std::int64_t strongest = 0;
  for (const auto& [group, net] : NetWeights(nodes)) {
    if (group != nodes_[nodes.front()].group && group != nodes_[nodes.back()].group)
      strongest = std::max(strongest, net);
  }
  return {std::move(nodes), gain + strongest};
}

// The smallest set around `source` that the least weight of "same" answers parts from `sinks` within its group, by
// augmenting paths.
std::vector<int> AnswerGraph::CutOff(int source, std::span<const int> sinks) const {
  const absl::flat_hash_set<int> ends(sinks.begin(), sinks.end());
  absl::flat_hash_map<AnswerIndex, std::int64_t> flow;  // From left to right.
  const auto room = [&](AnswerIndex answer, int from) {
    const auto found = flow.find(answer);
    const std::int64_t used = found == flow.end() ? 0 : found->second;
    return Weight(answer) - (from == LeftNode(answer) ? used : -used);
  };
  while (true) {
    AnswerSearch search(source);
    std::size_t next = 0;
    for (; next < search.reached().size() && !ends.contains(search.reached()[next]); ++next) {
      const int node = search.reached()[next];
      for (const AnswerIndex answer : nodes_[node].answers) {
        const int other = OtherEnd(answer, node);
        if (nodes_[other].group == nodes_[source].group && room(answer, node) > 0) search.Reach(other, node, answer);
      }
    }
    if (next == search.reached().size()) return search.reached();
    const auto path = search.PathBack(search.reached()[next]);
    std::int64_t amount = std::numeric_limits<std::int64_t>::max();
    for (const auto& [from, answer] : path) amount = std::min(amount, room(answer, from));
    for (const auto& [from, answer] : path) flow[answer] += from == LeftNode(answer) ? amount : -amount;
  }
}

// The other members of the group of `node` that were said to differ from a member of `other_group`.
std::vector<int> AnswerGraph::Objectors(int node, int other_group) const {
  std::vector<int> objectors;
  for (const int member : groups_[nodes_[node].group]) {
    const auto objects = [&](AnswerIndex answer) {
      return Weight(answer) < 0 && nodes_[OtherEnd(answer, member)].group == other_group;
    };
    if (member != node && std::ranges::any_of(nodes_[member].answers, objects)) objectors.push_back(member);
  }
  return objectors;
}

// `node`, and the members of its group that rulings tie to it.
std::vector<int> AnswerGraph::RuledWith(int node) const {
  AnswerSearch search(node);
  for (std::size_t next = 0; next < search.reached().size(); ++next) {
    const int member = search.reached()[next];
    for (const AnswerIndex answer : nodes_[member].answers) {
      if (Weight(answer) > 1 && !Overruled(answer)) search.Reach(OtherEnd(answer, member), member, answer);
    }
  }
  return search.reached();
}

// Takes the best of a few moves that would make a new answer hold, unless each loses more than it gains. A tie goes
// to "different", which leaves the rows in doubt on their own, where the loop will ask about them.
void AnswerGraph::Reconcile(int left, int right, bool same) {
  const int left_group = nodes_[left].group;
  const int right_group = nodes_[right].group;
  std::vector<Move> moves;
  if (!same) {
    moves = {Evaluate(CutOff(left, std::span(&right, 1))), Evaluate(CutOff(right, std::span(&left, 1)))};
  } else if (NetWeight(left_group, right_group) > Weight(static_cast<AnswerIndex>(answers_.size()) - 1) / 2) {
    // The new answer prevails, and if it is a ruling, not over another ruling.
    Merge(left_group, right_group);
    return;
  } else {
    for (const auto& [node, other_group] : {std::pair(left, right_group), std::pair(right, left_group)}) {
      std::vector<int> part = CutOff(node, Objectors(node, other_group));
      if (part.size() < groups_[nodes_[node].group].size()) moves.push_back(Evaluate(std::move(part)));
    }
    // Whatever else stands in its way, a ruling can be made to hold by taking out just the rows that rulings tie.
    if (answers_.back().ruling) {
      std::vector<int> both = RuledWith(left);
      std::ranges::copy(RuledWith(right), std::back_inserter(both));
      moves.push_back(Evaluate(std::move(both)));
    }
  }
  const auto best = std::ranges::max_element(
      moves, {}, [](const Move& move) { return std::pair(move.gain, -std::ssize(move.nodes)); });
  if (best != moves.end() && best->gain >= (same ? 1 : 0)) Detach(best->nodes);
  if (same && answers_.back().ruling) MergeWhileFavored(left);
}

}  // namespace akin
