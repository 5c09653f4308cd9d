#include "server/engine/metrics/assignment.h"

#include <functional>
#include <queue>
#include <tuple>

namespace akin {
namespace {

// Adds rows one at a time along a shortest augmenting path, so that a search touches only the edges near its row.
// An edge costs minus its weight. Column `columns + row` is the row's own way to stay unmatched, at no cost.
class Matcher {
 public:
  Matcher(const std::vector<std::vector<WeightedColumn>>& edges, int columns)
      : edges_(edges), columns_(columns), rows_(edges.size()), nodes_(columns + edges.size()) {}

  void Add(int start) {
    Frontier frontier;
    std::vector<int> settled;
    Relax(start, 0, start, frontier);
    int column = PopNearest(frontier);
    for (; nodes_[column].row != kUnmatched; column = PopNearest(frontier)) {
      settled.push_back(column);
      Relax(nodes_[column].row, nodes_[column].distance, start, frontier);
    }
    const double length = nodes_[column].distance;
    rows_[start].potential += length;
    for (const int passed : settled) {
      const double slack = length - nodes_[passed].distance;
      nodes_[passed].potential -= slack;
      rows_[nodes_[passed].row].potential += slack;
    }
    while (column != kUnmatched) {
      nodes_[column].row = nodes_[column].reached_from;
      std::swap(column, rows_[nodes_[column].row].column);
    }
  }

  int ColumnOf(int row) const { return rows_[row].column < columns_ ? rows_[row].column : kUnmatched; }

 private:
  struct RowNode {
    int column = kUnmatched;
    double potential = 0;
  };
  struct ColumnNode {
    int row = kUnmatched;
    double potential = 0;
    int search = -1;  // The search that the fields below belong to.
    int reached_from = 0;
    double distance = 0;
    bool settled = false;
  };
  // Distance, whether the column is taken, the order of arrival, and the column. Counts tie all the time: then a free
  // column ends the search, and the rest are searched breadth first.
  using Step = std::tuple<double, bool, std::int64_t, int>;
  using Frontier = std::priority_queue<Step, std::vector<Step>, std::greater<>>;

  void Relax(int row, double distance, int search, Frontier& frontier) {
    const auto reach = [&](int column, double cost) {
      ColumnNode& node = nodes_[column];
      const double through = distance + cost - rows_[row].potential - node.potential;
      if (node.search == search && (node.settled || through >= node.distance)) return;
      node = {node.row, node.potential, search, row, through, false};
      frontier.emplace(through, node.row != kUnmatched, arrivals_++, column);
    };
    for (const WeightedColumn& edge : edges_[row]) reach(edge.column, -edge.weight);
    reach(columns_ + row, 0);
  }

  int PopNearest(Frontier& frontier) {
    while (nodes_[std::get<3>(frontier.top())].settled) frontier.pop();
    const int column = std::get<3>(frontier.top());
    nodes_[column].settled = true;
    return column;
  }

  const std::vector<std::vector<WeightedColumn>>& edges_;
  int columns_;
  std::vector<RowNode> rows_;
  std::vector<ColumnNode> nodes_;
  std::int64_t arrivals_ = 0;
};

}  // namespace

std::vector<int> HeaviestMatching(const std::vector<std::vector<WeightedColumn>>& edges, int columns) {
  Matcher matcher(edges, columns);
  std::vector<int> matched(edges.size());
  for (int row = 0; row < std::ssize(edges); ++row) matcher.Add(row);
  for (int row = 0; row < std::ssize(edges); ++row) matched[row] = matcher.ColumnOf(row);
  return matched;
}

std::vector<int> CheapestAssignment(const Matrix& costs) {
  std::vector<std::vector<WeightedColumn>> edges(costs.rows());
  if (costs.size() > 0) {
    // With every weight positive, the heaviest matching is a full one.
    const double highest = costs.maxCoeff();
    const double range = highest - costs.minCoeff();
    const double margin = range > 0 ? range : 1;
    for (int row = 0; row < costs.rows(); ++row) {
      for (int column = 0; column < costs.cols(); ++column) {
        edges[row].push_back({column, highest - costs(row, column) + margin});
      }
    }
  }
  return HeaviestMatching(edges, static_cast<int>(costs.cols()));
}

}  // namespace akin
