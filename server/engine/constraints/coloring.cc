#include "server/engine/constraints/coloring.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/constraints/coloring_search.h"
#include "server/engine/constraints/propagation.h"

namespace akin {
namespace {

// A clash is already known by then, so naming fewer vertices is worth little time.
constexpr std::int64_t kStepsToShrinkClash = 5'000'000;

// The graph among `vertices`, which ascend, with each numbered by its place.
Adjacency Subgraph(const Adjacency& graph, const std::vector<int>& vertices) {
  Adjacency part(vertices.size());
  for (std::size_t place = 0; place < vertices.size(); ++place) {
    for (const int other : graph[vertices[place]]) {
      const auto found = std::ranges::lower_bound(vertices, other);
      if (found != vertices.end() && *found == other) part[place].push_back(static_cast<int>(found - vertices.begin()));
    }
  }
  return part;
}

std::vector<int> Degrees(const Adjacency& graph) {
  std::vector<int> degrees;
  for (const std::vector<int>& neighbors : graph) degrees.push_back(static_cast<int>(neighbors.size()));
  return degrees;
}

// Takes away vertices with fewer neighbors left than there are colors. In reverse order, each finds a color free.
std::vector<int> PeelEasyVertices(const Adjacency& graph, int colors) {
  std::vector<int> degrees = Degrees(graph);
  std::vector<int> peeled;
  for (int vertex = 0; vertex < std::ssize(graph); ++vertex) {
    if (degrees[vertex] < colors) peeled.push_back(vertex);
  }
  for (std::size_t next = 0; next < peeled.size(); ++next) {
    for (const int other : graph[peeled[next]]) {
      if (degrees[other]-- == colors) peeled.push_back(other);
    }
  }
  return peeled;
}

// The connected pieces that are left without `peeled`, each ascending, the smallest first.
Adjacency HardPieces(const Adjacency& graph, const std::vector<int>& peeled) {
  std::vector<bool> seen(graph.size());
  for (const int vertex : peeled) seen[vertex] = true;
  Adjacency pieces;
  for (int start = 0; start < std::ssize(graph); ++start) {
    if (seen[start]) continue;
    seen[start] = true;
    std::vector<int>& piece = pieces.emplace_back(1, start);
    for (std::size_t next = 0; next < piece.size(); ++next) {
      for (const int other : graph[piece[next]]) {
        if (!seen[other]) piece.push_back(other);
        seen[other] = true;
      }
    }
    std::ranges::sort(piece);
  }
  std::ranges::stable_sort(pieces, {}, &std::vector<int>::size);
  return pieces;
}

// The commonest clash, which a search could take long to come upon in a large graph. Empty if none is seen.
std::vector<int> FindOversizedClique(const Adjacency& graph, int colors) {
  const std::vector<int> degrees = Degrees(graph);
  for (int start = 0; start < std::ssize(graph); ++start) {
    std::vector<int> clique = GreedyClique(graph, start, degrees, colors + 1);
    if (std::ssize(clique) > colors) return clique;
  }
  return {};
}

// Drops each vertex without which the others still clash.
std::vector<int> ShrinkClash(const Adjacency& graph, std::vector<int> clash, int colors, const Run& run) {
  Effort effort(kStepsToShrinkClash, run);
  for (std::size_t needed = 0; needed < clash.size() && effort.left() > 0;) {
    std::vector<int> others = clash;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(needed));
    const Coloring without =
        ColorByBackjumping(Subgraph(graph, others), Matrix::Zero(std::ssize(others), colors), effort);
    if (without.outcome != Coloring::Outcome::kImpossible) {
      ++needed;
      continue;
    }
    clash.clear();
    for (const int place : without.clash) clash.push_back(others[place]);
  }
  return clash;
}

// Spends half of the effort on a better start, if that buys enough sweeps to be of use.
Coloring PropagateAndRepair(const Adjacency& piece, const Matrix& costs, Random random, Effort& effort) {
  constexpr std::int64_t kFewestSweeps = 8;
  constexpr std::int64_t kMostSweeps = 2000;
  std::int64_t sweep_steps = 0;
  for (const std::vector<int>& neighbors : piece) sweep_steps += costs.cols() * std::ssize(neighbors);
  const int sweeps = static_cast<int>(std::min(kMostSweeps, effort.left() / 2 / sweep_steps));
  if (sweeps < kFewestSweeps) return ColorByRepair(piece, costs, random, effort);
  return ColorByRepair(piece, PropagateCosts(piece, costs, sweeps, random.Fork(0), effort), random, effort);
}

// The searches take turns, with ever more steps, since either may be far quicker than the other.
Coloring ColorPiece(const Adjacency& piece, const Matrix& costs, std::int64_t& steps, Random random, const Run& run) {
  const int colors = static_cast<int>(costs.cols());
  if (std::vector<int> clique = FindOversizedClique(piece, colors); !clique.empty()) {
    return {.outcome = Coloring::Outcome::kImpossible, .clash = std::move(clique)};
  }
  std::int64_t turn_steps = 0;
  for (const std::vector<int>& neighbors : piece) turn_steps += 8 * (colors + std::ssize(neighbors));
  for (int turn = 0; steps > 1 && !run.stopped(); ++turn) {
    const bool repair = turn % 2 == 0;
    const std::int64_t granted = repair ? std::min(2 * turn_steps, steps / 2) : std::min(turn_steps, steps);
    Effort effort(granted, run);
    Coloring found =
        repair ? PropagateAndRepair(piece, costs, random.Fork(turn), effort) : ColorByBackjumping(piece, costs, effort);
    steps -= granted - effort.left();
    if (found.outcome == Coloring::Outcome::kImpossible) found.clash = ShrinkClash(piece, found.clash, colors, run);
    if (found.outcome != Coloring::Outcome::kUndecided) return found;
    if (!repair) turn_steps *= 4;
  }
  return {};
}

void ColorPeeled(const Adjacency& graph, const Matrix& costs, const std::vector<int>& peeled, Labels& colors) {
  Eigen::RowVectorXd allowed;
  for (const int vertex : std::views::reverse(peeled)) {
    allowed = costs.row(vertex);
    for (const int other : graph[vertex]) {
      if (colors[other] >= 0) allowed[colors[other]] = std::numeric_limits<double>::infinity();
    }
    allowed.minCoeff(&colors[vertex]);
  }
}

}  // namespace

absl::StatusOr<Coloring> ColorGraph(const Adjacency& graph, const Matrix& costs, std::int64_t steps, Random random,
                                    const Run& run) {
  const std::vector<int> peeled = PeelEasyVertices(graph, static_cast<int>(costs.cols()));
  Coloring whole{.outcome = Coloring::Outcome::kColored, .colors = Labels(graph.size(), -1)};
  for (const std::vector<int>& piece : HardPieces(graph, peeled)) {
    Coloring part = ColorPiece(Subgraph(graph, piece), costs(piece, Eigen::all), steps, random.Fork(piece[0]), run);
    RETURN_IF_ERROR(run.Check());
    if (part.outcome != Coloring::Outcome::kColored) {
      for (int& vertex : part.clash) vertex = piece[vertex];
      return part;
    }
    for (std::size_t place = 0; place < piece.size(); ++place) whole.colors[piece[place]] = part.colors[place];
  }
  ColorPeeled(graph, costs, peeled, whole.colors);
  return whole;
}

}  // namespace akin
