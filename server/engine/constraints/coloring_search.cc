#include "server/engine/constraints/coloring_search.h"

#include <absl/container/btree_set.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>
#include <utility>

namespace akin {
namespace {

// Vertices x colors: how many neighbors have each color.
using ColorCounts = RowMatrix<std::int32_t>;

// Each further neighbor of a color makes it this many times less likely. Some chance of a worse color is what lets
// the walk leave a local minimum.
constexpr double kAversion = 30;

int DrawRareColor(const ColorCounts& counts, int vertex, Random& random) {
  const int fewest = counts.row(vertex).minCoeff();
  int drawn = 0;
  double total = 0;
  for (int color = 0; color < counts.cols(); ++color) {
    const double weight = std::pow(kAversion, fewest - counts(vertex, color));
    total += weight;
    if (random.Uniform() * total < weight) drawn = color;
  }
  return drawn;
}

class Backjumper {
 public:
  Backjumper(const Adjacency& graph, const Matrix& costs)
      : graph_(graph),
        costs_(costs),
        colors_(graph.size(), -1),
        depths_(graph.size()),
        saturations_(graph.size()),
        dead_ends_(graph.size()),
        uses_(costs.cols()),
        counts_(ColorCounts::Zero(costs.rows(), costs.cols())) {
    for (int vertex = 0; vertex < std::ssize(graph); ++vertex) waiting_.insert(Urgency(vertex));
  }

  Coloring Search(Effort& effort) {
    while (!waiting_.empty()) {
      Open(std::get<2>(*waiting_.rbegin()));
      while (path_.back().untried.empty()) {
        if (!JumpBack()) return {.outcome = Coloring::Outcome::kImpossible, .clash = DeadEnds()};
      }
      Choice& choice = path_.back();
      Paint(choice.vertex, choice.untried.back(), 1);
      choice.untried.pop_back();
      if (!effort.Spend(std::exchange(steps_, 0))) return {};
    }
    return {.outcome = Coloring::Outcome::kColored, .colors = colors_};
  }

 private:
  struct Choice {
    int vertex = 0;
    std::vector<int> untried;  // The cheapest last.
    // The depths, ascending, of the earlier choices that made the tried colors fail.
    std::vector<int> causes;
  };

  std::tuple<int, int, int> Urgency(int vertex) const {
    return {saturations_[vertex], static_cast<int>(graph_[vertex].size()), vertex};
  }

  void Open(int vertex) {
    Choice choice{.vertex = vertex};
    // Colors that no vertex has yet are interchangeable, so one of them stands for all.
    int unused = -1;
    for (int color = 0; color < costs_.cols(); ++color) {
      if (uses_[color] > 0) {
        if (counts_(vertex, color) == 0) choice.untried.push_back(color);
      } else if (unused < 0 || costs_(vertex, color) < costs_(vertex, unused)) {
        unused = color;
      }
    }
    if (unused >= 0) choice.untried.push_back(unused);
    std::ranges::sort(choice.untried, std::greater(),
                      [&](int color) { return std::pair(costs_(vertex, color), color); });
    depths_[vertex] = static_cast<int>(path_.size());
    path_.push_back(std::move(choice));
    steps_ += costs_.cols();
  }

  // `sign` is 1 to give the color and -1 to take it back.
  void Paint(int vertex, int color, int sign) {
    constexpr int kStepsToRequeue = 4;
    colors_[vertex] = sign > 0 ? color : -1;
    uses_[color] += sign;
    if (sign > 0) {
      waiting_.erase(Urgency(vertex));
    } else {
      waiting_.insert(Urgency(vertex));
    }
    for (const int other : graph_[vertex]) {
      counts_(other, color) += sign;
      if (counts_(other, color) != (sign > 0 ? 1 : 0)) continue;
      if (colors_[other] < 0) waiting_.erase(Urgency(other));
      saturations_[other] += sign;
      if (colors_[other] < 0) waiting_.insert(Urgency(other));
      steps_ += kStepsToRequeue;
    }
    steps_ += std::ssize(graph_[vertex]);
  }

  void AddCauses(std::vector<int>& causes, const std::vector<int>& more) {
    std::vector<int> united;
    std::ranges::set_union(causes, more, std::back_inserter(united));
    steps_ += std::ssize(united);
    causes = std::move(united);
  }

  // For each color that a neighbor has, the depth of the first such neighbor; ascending.
  std::vector<int> Blockers(int vertex) const {
    const int none = static_cast<int>(path_.size());
    std::vector<int> first(costs_.cols(), none);
    for (const int other : graph_[vertex]) {
      if (colors_[other] >= 0) first[colors_[other]] = std::min(first[colors_[other]], depths_[other]);
    }
    std::erase(first, none);
    std::ranges::sort(first);
    return first;
  }

  // The last choice has no color left. Undoes all from its latest cause on, or returns false if it has no cause.
  bool JumpBack() {
    dead_ends_[path_.back().vertex] = true;
    std::vector<int> causes = std::move(path_.back().causes);
    AddCauses(causes, Blockers(path_.back().vertex));
    if (causes.empty()) return false;
    const int depth = causes.back();
    causes.pop_back();
    while (std::ssize(path_) > depth + 1) {
      path_.pop_back();
      Paint(path_.back().vertex, colors_[path_.back().vertex], -1);
    }
    AddCauses(path_.back().causes, causes);
    return true;
  }

  // Every vertex that the proof of impossibility rests on ran out of colors at some time.
  std::vector<int> DeadEnds() const {
    std::vector<int> vertices;
    for (int vertex = 0; vertex < std::ssize(graph_); ++vertex) {
      if (dead_ends_[vertex]) vertices.push_back(vertex);
    }
    return vertices;
  }

  const Adjacency& graph_;
  const Matrix& costs_;
  Labels colors_;
  std::vector<int> depths_;
  std::vector<int> saturations_;  // The number of different colors among the neighbors.
  std::vector<bool> dead_ends_;
  std::vector<int> uses_;
  ColorCounts counts_;
  absl::btree_set<std::tuple<int, int, int>> waiting_;
  std::vector<Choice> path_;
  std::int64_t steps_ = 0;
};

}  // namespace

Coloring ColorByRepair(const Adjacency& graph, const Matrix& costs, Random random, Effort& effort) {
  Labels colors(graph.size());
  ColorCounts counts = ColorCounts::Zero(costs.rows(), costs.cols());
  // Holds every vertex that shares its color with a neighbor, and some that no longer do.
  std::vector<int> suspects;
  std::vector<bool> suspected(graph.size(), true);
  for (int vertex = 0; vertex < std::ssize(graph); ++vertex) {
    costs.row(vertex).minCoeff(&colors[vertex]);
    for (const int other : graph[vertex]) ++counts(other, colors[vertex]);
    suspects.push_back(vertex);
  }
  while (!suspects.empty()) {
    std::swap(suspects[random.Below(std::ssize(suspects))], suspects.back());
    const int vertex = suspects.back();
    if (counts(vertex, colors[vertex]) == 0) {
      suspected[vertex] = false;
      suspects.pop_back();
      continue;
    }
    if (!effort.Spend(costs.cols() + std::ssize(graph[vertex]))) return {};
    const int old_color = std::exchange(colors[vertex], DrawRareColor(counts, vertex, random));
    for (const int other : graph[vertex]) {
      --counts(other, old_color);
      ++counts(other, colors[vertex]);
      if (colors[other] != colors[vertex] || suspected[other]) continue;
      suspected[other] = true;
      suspects.push_back(other);
    }
  }
  return {.outcome = Coloring::Outcome::kColored, .colors = std::move(colors)};
}

Coloring ColorByBackjumping(const Adjacency& graph, const Matrix& costs, Effort& effort) {
  return Backjumper(graph, costs).Search(effort);
}

}  // namespace akin
