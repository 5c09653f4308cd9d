#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "server/engine/constraints/constraint.h"

namespace akin {

// The neighbors of each vertex, ascending and without repeats.
using Adjacency = std::vector<std::vector<int>>;

// Vertices that are all each other's neighbors: `start`, then again and again the one of highest `priority` that fits.
std::vector<int> GreedyClique(const Adjacency& graph, int start, std::span<const int> priority, int most);

// The rows that constraints name, here called nodes, and the components that must-links join them into.
class ConstraintGraph {
 public:
  struct Link {
    int other = 0;
    int constraint = 0;
    bool same = false;
  };

  // INVALID_ARGUMENT for a row that does not exist or is paired with itself.
  static absl::StatusOr<ConstraintGraph> Of(std::span<const PairConstraint> constraints, RowIndex rows);

  int nodes() const { return static_cast<int>(rows_.size()); }
  // Of each node, ascending.
  const std::vector<RowIndex>& rows() const { return rows_; }
  // The constraints as given, but between nodes.
  const std::vector<PairConstraint>& constraints() const { return constraints_; }
  const std::vector<Link>& links(int node) const { return links_[node]; }

  // The nodes of each component.
  const Adjacency& components() const { return components_; }
  int component_of(int node) const { return component_of_[node]; }
  // For each component, the others that a cannot-link parts it from.
  const Adjacency& parted() const { return parted_; }

  // Each component's sum of a row of `values` for each node.
  Matrix SumByComponent(const Matrix& values) const;

  // INVALID_ARGUMENT, with the chain of must-links, if one joins the ends of a cannot-link.
  absl::Status CheckConsistent() const;
  // The error for components whose cannot-links need more than `clusters` clusters.
  absl::Status TooFewClusters(std::span<const int> components, int clusters) const;

 private:
  void FindComponents();
  // The nodes that must-links reach from `start`, nearest first. Sets the node that each was reached from.
  std::vector<int> Spread(int start, std::vector<int>& reached_from) const;

  std::vector<RowIndex> rows_;
  std::vector<PairConstraint> constraints_;
  std::vector<std::vector<Link>> links_;
  Adjacency components_;
  std::vector<int> component_of_;
  Adjacency parted_;
};

}  // namespace akin
