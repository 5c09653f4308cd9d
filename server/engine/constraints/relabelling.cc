#include "server/engine/constraints/relabelling.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "server/engine/kmeans/center_model.h"

namespace akin {
namespace {

constexpr double kForbidden = std::numeric_limits<double>::infinity();
// A move has to gain more than rounding could, or labels might go round in circles.
constexpr double kLeastGain = 1 - 1e-9;
// Swaps may look at each link about this often in a sweep.
constexpr std::int64_t kSwapVisits = 16;

class Relabeller {
 public:
  Relabeller(const ConstraintGraph& graph, const Matrix& costs, std::span<const double> penalties, Labels& labels)
      : graph_(graph),
        costs_(costs),
        penalties_(penalties),
        labels_(labels),
        marks_(graph.nodes(), -1),
        refused_(graph.nodes(), {-1, -1}),
        swap_steps_(kSwapVisits * 2 * std::ssize(graph.constraints())) {}

  bool Sweep() {
    for (const std::vector<int>& component : graph_.components()) {
      MoveTogether(component);
      if (penalties_.empty() || component.size() == 1) continue;
      for (const int& node : component) MoveTogether(std::span(&node, 1));
    }
    for (const std::vector<int>& component : graph_.components()) {
      SumCosts(component);
      int cheapest = 0;
      totals_.minCoeff(&cheapest);
      if (cheapest != labels_[component[0]] && swap_steps_ > 0) SwapChain(component[0], cheapest);
    }
    return changed_;
  }

 private:
  void SumCosts(std::span<const int> nodes) {
    totals_.setZero(costs_.cols());
    for (const int node : nodes) totals_ += costs_.row(node);
  }

  // Puts all of `nodes` in the one cluster that is best for them, if that beats where they are.
  void MoveTogether(std::span<const int> nodes) {
    ++mark_;
    for (const int node : nodes) marks_[node] = mark_;
    SumCosts(nodes);
    double now = 0;
    double anywhere = 0;
    for (const int node : nodes) {
      now += costs_(node, labels_[node]);
      for (const ConstraintGraph::Link& link : graph_.links(node)) {
        const bool inside = marks_[link.other] == mark_;
        if (inside && link.other < node) continue;
        const double penalty = penalties_.empty() ? kForbidden : penalties_[link.constraint];
        if ((labels_[node] == labels_[link.other]) != link.same) now += penalty;
        if (inside != link.same) anywhere += penalty;
        if (!inside) totals_[labels_[link.other]] += link.same ? -penalty : penalty;
      }
    }
    int best = 0;
    if (totals_.minCoeff(&best) + anywhere >= kLeastGain * now) return;
    for (const int node : nodes) changed_ = std::exchange(labels_[node], best) != best || changed_;
  }

  // Exchanges two clusters among all the nodes that links within those two reach from `start` (a Kempe chain). That
  // breaks and mends nothing, and frees groups that each hold the cluster that the other wants.
  void SwapChain(int start, int wanted) {
    const std::pair<int, int> pair = std::minmax(labels_[start], wanted);
    if (refused_[start] == pair) return;
    const auto swapped = [&](int node) { return pair.first + pair.second - labels_[node]; };
    std::vector<int> chain = {start};
    marks_[start] = ++mark_;
    double now = 0;
    double then = 0;
    for (std::size_t next = 0; next < chain.size(); ++next) {
      const int node = chain[next];
      now += costs_(node, labels_[node]);
      then += costs_(node, swapped(node));
      refused_[node] = pair;
      swap_steps_ -= std::ssize(graph_.links(node));
      for (const ConstraintGraph::Link& link : graph_.links(node)) {
        if (labels_[link.other] != pair.first && labels_[link.other] != pair.second) continue;
        if (std::exchange(marks_[link.other], mark_) != mark_) chain.push_back(link.other);
      }
    }
    if (then >= kLeastGain * now) return;
    for (const int node : chain) labels_[node] = swapped(node);
    changed_ = true;
  }

  const ConstraintGraph& graph_;
  const Matrix& costs_;
  std::span<const double> penalties_;
  Labels& labels_;
  // The nodes of the move in hand have `mark_`.
  std::vector<int> marks_;
  int mark_ = 0;
  // The two clusters of the last chain that each node was in, which need not be tried again.
  std::vector<std::pair<int, int>> refused_;
  std::int64_t swap_steps_;
  Eigen::RowVectorXd totals_;
  bool changed_ = false;
};

}  // namespace

bool ImproveLabels(const ConstraintGraph& graph, const Matrix& costs, std::span<const double> penalties,
                   Labels& labels) {
  return Relabeller(graph, costs, penalties, labels).Sweep();
}

std::vector<float> NodeConfidence(const ConstraintGraph& graph, const Matrix& costs, const Labels& labels) {
  const Matrix totals = graph.SumByComponent(costs);
  Matrix rivals = totals;
  for (int node = 0; node < graph.nodes(); ++node) {
    rivals(graph.component_of(node), labels[node]) = kForbidden;
    for (const ConstraintGraph::Link& link : graph.links(node)) {
      if (!link.same) rivals(graph.component_of(node), labels[link.other]) = kForbidden;
    }
  }
  std::vector<float> confidence(graph.nodes());
  for (int node = 0; node < graph.nodes(); ++node) {
    const int component = graph.component_of(node);
    const bool contradicted = std::ranges::any_of(graph.links(node), [&](const ConstraintGraph::Link& link) {
      return (labels[node] == labels[link.other]) != link.same;
    });
    if (!contradicted)
      confidence[node] = CenterConfidence(totals(component, labels[node]), rivals.row(component).minCoeff());
  }
  return confidence;
}

}  // namespace akin
