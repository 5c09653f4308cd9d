#include "server/engine/constraints/constraint_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace akin {
namespace {

template <typename Value>
void SortDistinct(std::vector<Value>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// An error has to fit in a status, and on a screen.
template <typename Value>
std::string ListBriefly(const std::vector<Value>& values, std::string_view separator) {
  constexpr std::size_t kMostListed = 100;
  const std::span<const Value> all(values);
  if (all.size() <= kMostListed) return fmt::to_string(fmt::join(all, separator));
  return fmt::format("{1}{0}({2} more){0}{3}", separator, fmt::join(all.first(kMostListed - 1), separator),
                     all.size() - kMostListed, all.back());
}

}  // namespace

std::vector<int> GreedyClique(const Adjacency& graph, int start, std::span<const int> priority, int most) {
  std::vector<int> clique = {start};
  std::vector<int> candidates = graph[start];
  while (!candidates.empty() && std::ssize(clique) < most) {
    clique.push_back(std::ranges::max(candidates, {}, [&](int vertex) { return priority[vertex]; }));
    std::erase_if(candidates, [&](int vertex) { return !std::ranges::binary_search(graph[clique.back()], vertex); });
  }
  return clique;
}

absl::StatusOr<ConstraintGraph> ConstraintGraph::Of(std::span<const PairConstraint> constraints, RowIndex rows) {
  ConstraintGraph graph;
  for (const auto& [left, right, same] : constraints) {
    if (std::min(left, right) < 0 || std::max(left, right) >= rows || left == right) {
      return absl::InvalidArgumentError(fmt::format(
          "A constraint names rows {} and {}. It needs two different rows from 0 to {}.", left, right, rows - 1));
    }
    graph.rows_.insert(graph.rows_.end(), {left, right});
  }
  SortDistinct(graph.rows_);
  const auto node_of = [&](RowIndex row) {
    return static_cast<int>(std::ranges::lower_bound(graph.rows_, row) - graph.rows_.begin());
  };
  graph.links_.resize(graph.nodes());
  for (const PairConstraint& constraint : constraints) {
    const int left = node_of(constraint.left);
    const int right = node_of(constraint.right);
    const int index = static_cast<int>(graph.constraints_.size());
    graph.links_[left].push_back({right, index, constraint.same});
    graph.links_[right].push_back({left, index, constraint.same});
    graph.constraints_.push_back({left, right, constraint.same});
  }
  graph.FindComponents();
  return graph;
}

std::vector<int> ConstraintGraph::Spread(int start, std::vector<int>& reached_from) const {
  std::vector<int> reached = {start};
  reached_from[start] = start;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const Link& link : links_[reached[next]]) {
      if (!link.same || reached_from[link.other] >= 0) continue;
      reached_from[link.other] = reached[next];
      reached.push_back(link.other);
    }
  }
  return reached;
}

void ConstraintGraph::FindComponents() {
  std::vector<int> reached_from(nodes(), -1);
  component_of_.resize(nodes());
  for (int node = 0; node < nodes(); ++node) {
    if (reached_from[node] >= 0) continue;
    components_.push_back(Spread(node, reached_from));
    for (const int member : components_.back()) component_of_[member] = static_cast<int>(components_.size()) - 1;
  }
  parted_.resize(components_.size());
  for (const PairConstraint& constraint : constraints_) {
    const int left = component_of_[constraint.left];
    const int right = component_of_[constraint.right];
    if (left == right) continue;
    parted_[left].push_back(right);
    parted_[right].push_back(left);
  }
  for (std::vector<int>& others : parted_) SortDistinct(others);
}

Matrix ConstraintGraph::SumByComponent(const Matrix& values) const {
  Matrix sums = Matrix::Zero(std::ssize(components_), values.cols());
  for (int node = 0; node < nodes(); ++node) sums.row(component_of_[node]) += values.row(node);
  return sums;
}

absl::Status ConstraintGraph::CheckConsistent() const {
  const auto clash = std::ranges::find_if(constraints_, [&](const PairConstraint& constraint) {
    return !constraint.same && constraint.BrokenBy(component_of_);
  });
  if (clash == constraints_.end()) return absl::OkStatus();
  std::vector<int> reached_from(nodes(), -1);
  Spread(static_cast<int>(clash->right), reached_from);
  std::vector<RowIndex> chain = {rows_[clash->left]};
  for (RowIndex node = clash->left; node != clash->right; node = reached_from[node]) {
    chain.push_back(rows_[reached_from[node]]);
  }
  return absl::InvalidArgumentError(
      fmt::format("Rows {} and {} are marked different, but a chain of pairs marked same joins them: {}. Remove one of "
                  "these constraints, or use pck-means, which may break some.",
                  chain.front(), chain.back(), ListBriefly(chain, " = ")));
}

absl::Status ConstraintGraph::TooFewClusters(std::span<const int> components, int clusters) const {
  std::vector<bool> involved(components_.size());
  for (const int component : components) involved[component] = true;
  // One cannot-link for each two components, and the rows by which each component takes part.
  std::map<std::pair<int, int>, PairConstraint> links;
  for (const PairConstraint& constraint : constraints_) {
    const std::pair<int, int> ends = std::minmax(component_of_[constraint.left], component_of_[constraint.right]);
    if (!constraint.same && involved[ends.first] && involved[ends.second]) links.emplace(ends, constraint);
  }
  std::map<int, std::vector<RowIndex>> ends;
  for (const auto& [key, link] : links) {
    for (const RowIndex node : {link.left, link.right}) ends[component_of_[node]].push_back(rows_[node]);
  }
  std::vector<std::string> groups;
  for (auto& [component, rows] : ends) {
    SortDistinct(rows);
    groups.push_back(ListBriefly(rows, " = "));
  }
  return absl::InvalidArgumentError(
      fmt::format("The pairs marked different among these rows cannot all hold with {} cluster{}: {:.2000}. Raise k, "
                  "remove one of these constraints, or use pck-means, which may break some.",
                  clusters, clusters == 1 ? "" : "s", ListBriefly(groups, ", ")));
}

}  // namespace akin
