#include "server/engine/constraints/propagation.h"

#include <algorithm>
#include <cmath>

namespace akin {
namespace {

// How much of a neighbor's chance of a color is ruled out. Below 1, so that logs stay finite.
constexpr double kExclusion = 0.999;
// What reinforcement has added, by the last sweep, to the log chance of a color that led all along.
constexpr double kReinforcement = 5;
constexpr double kJitter = 0.1;

// Log chances, weak enough for the edges to overrule them.
Matrix PriorBeliefs(const Matrix& costs, Random random) {
  const Matrix excess = costs.colwise() - costs.rowwise().minCoeff();
  Matrix beliefs = excess / -std::max(2 * excess.mean(), 1e-300);
  for (double& belief : beliefs.reshaped()) belief += kJitter * random.Uniform();
  return beliefs;
}

void ToChances(Eigen::RowVectorXd& logs) {
  const double highest = logs.maxCoeff();
  for (double& value : logs) value = std::exp(value - highest);
  logs /= logs.sum();
}

}  // namespace

Matrix PropagateCosts(const Adjacency& graph, const Matrix& costs, int sweeps, Random random, Effort& effort) {
  std::vector<RowIndex> first_edge = {0};
  for (const std::vector<int>& neighbors : graph) first_edge.push_back(first_edge.back() + std::ssize(neighbors));
  // A belief is the prior plus the messages that have come in, which are kept by receiver.
  Matrix beliefs = PriorBeliefs(costs, random);
  Matrix messages = Matrix::Zero(first_edge.back(), costs.cols());
  Eigen::RowVectorXd chances;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const double reinforcement = 3 * kReinforcement * std::pow((sweep + 1.0) / sweeps, 2) / sweeps;
    for (int vertex = 0; vertex < std::ssize(graph); ++vertex) {
      if (!effort.Spend(costs.cols() * std::ssize(graph[vertex]))) return -beliefs;
      RowIndex incoming = first_edge[vertex];
      for (const int other : graph[vertex]) {
        ToChances(chances = beliefs.row(vertex) - messages.row(incoming++));
        auto sent =
            messages.row(first_edge[other] + (std::ranges::lower_bound(graph[other], vertex) - graph[other].begin()));
        beliefs.row(other) -= sent;
        for (int color = 0; color < costs.cols(); ++color) sent[color] = std::log(1 - (kExclusion * chances[color]));
        beliefs.row(other) += sent;
      }
      ToChances(chances = beliefs.row(vertex));
      beliefs.row(vertex) += reinforcement * chances;
    }
  }
  return -beliefs;
}

}  // namespace akin
