#include "server/engine/kmeans/smoothing.h"

#include <LBFGS.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/solution.h"

namespace akin {
namespace {

constexpr int kFixedCenter = -1;

struct SmoothedSums {
  SmoothedSums& operator+=(const SmoothedSums& other) {
    value += other.value;
    pulls += other.pulls;
    weights += other.weights;
    return *this;
  }

  double value = 0;
  Matrix pulls;  // For each center, its shares of the rows.
  Eigen::VectorXd weights;
};

struct TwoNearest {
  void Offer(int center, double distance) {
    if (distance >= second) return;
    std::tie(next, second) = std::pair(center, distance);
    if (second >= first) return;
    std::swap(nearest, next);
    std::swap(first, second);
  }

  int nearest = kFixedCenter;
  int next = kFixedCenter;
  double first = std::numeric_limits<double>::infinity();
  double second = std::numeric_limits<double>::infinity();
};

void AddSmoothedRow(const PackedRows& rows, RowIndex row, const TwoNearest& found, double tau, SmoothedSums& sums) {
  constexpr double kReach = 3;
  const double hypotenuse = std::sqrt((kReach * kReach) + 1);
  const double stretch = hypotenuse / kReach;
  const double gap = found.second - found.first;
  double cost = found.first;
  double share = 1;  // The cost's derivative by the first distance.
  if (gap < kReach * tau) {
    const double root = std::sqrt(((gap / tau) * (gap / tau)) + 1);
    const double smooth_gap = tau * ((stretch * (root - hypotenuse)) + kReach);
    cost -= (smooth_gap - gap) / 2;
    share = (1 + (stretch * gap / tau / root)) / 2;
  }
  sums.value += rows.weight(row) * cost;
  for (const auto& [center, part] : {std::pair(found.nearest, share), std::pair(found.next, 1 - share)}) {
    if (center == kFixedCenter || part == 0) continue;
    rows.AddRow(row, part * rows.weight(row), &sums.pulls(center, 0));
    sums.weights[center] += part * rows.weight(row);
  }
}

SmoothedSums SumSmoothed(const SmoothedObjective& objective, const Matrix& centers) {
  const PackedRows& rows = objective.rows;
  const auto probe = rows.Against(centers);
  const auto sum_span = [&](RowRange span) {
    SmoothedSums sums{0, Matrix::Zero(centers.rows(), centers.cols()), Eigen::VectorXd::Zero(centers.rows())};
    Matrix distances;
    ForEachPart(span, kTileRows, [&](RowRange part) {
      distances.resize(centers.rows(), part.count);
      probe->Distances(part, distances);
      for (RowIndex row = part.first; row < part.end(); ++row) {
        TwoNearest found;
        if (objective.ceilings.size() > 0) found.Offer(kFixedCenter, objective.ceilings[row]);
        for (int center = 0; center < centers.rows(); ++center)
          found.Offer(center, distances(center, row - part.first));
        AddSmoothedRow(rows, row, found, objective.taus[row], sums);
      }
    });
    return sums;
  };
  return ReduceSpans(rows.rows(), rows.SpanRows(centers.rows()), sum_span,
                     [](SmoothedSums& left, const SmoothedSums& right) { left += right; });
}

// Works in units in which the curvature is about 1 for every center, and a step of 1 changes the value by about 1%.
Matrix RunQuasiNewton(const SmoothedObjective& objective, const Matrix& start, const Run& run) {
  const SmoothedSums sums = SumSmoothed(objective, start);
  const double unit = 0.01 * sums.value;
  if (!(unit > 0)) return start;
  const Eigen::VectorXd steps = (sums.weights.array() > 0).select((unit / 2 / sums.weights.array()).sqrt(), 0);
  Matrix best = start;
  double lowest = sums.value;
  const auto function = [&](const Eigen::VectorXd& offsets, Eigen::VectorXd& slopes) {
    slopes.setZero();
    if (run.stopped()) return 0.0;  // Looks like a minimum.
    const Matrix centers = start + (steps.asDiagonal() * Matrix::Map(offsets.data(), start.rows(), start.cols()));
    Matrix gradient;
    const double value = objective(centers, gradient);
    Matrix::Map(slopes.data(), start.rows(), start.cols()) = (steps / unit).asDiagonal() * gradient;
    if (value < lowest) std::tie(lowest, best) = std::tie(value, centers);
    return value / unit;
  };
  LBFGSpp::LBFGSParam<double> parameters;
  parameters.epsilon = 0.02;
  parameters.max_iterations = 25;
  parameters.max_linesearch = 8;
  parameters.linesearch = LBFGSpp::LBFGS_LINESEARCH_BACKTRACKING_WOLFE;
  Eigen::VectorXd offsets = Eigen::VectorXd::Zero(start.size());
  double value = 0;
  // LBFGS++ throws when a line search makes no progress, which only means that the best point has been seen.
  try {
    LBFGSpp::LBFGSSolver<double>(parameters).minimize(function, offsets, value);
  } catch (const std::runtime_error&) {
    return best;
  } catch (const std::logic_error&) {
    return best;
  }
  return best;
}

}  // namespace

double SmoothedObjective::operator()(const Matrix& centers, Matrix& gradient) const {
  const SmoothedSums sums = SumSmoothed(*this, centers);
  gradient = 2 * (sums.weights.asDiagonal() * centers - sums.pulls);
  return sums.value;
}

Matrix MinimizeSmoothed(const PackedRows& rows, const Eigen::ArrayXd& ceilings, Matrix centers, const Run& run) {
  // Each row's tau is a share of its own cost, so that tight clusters are not blurred by loose ones.
  for (const double share : {0.25, 0.05}) {
    const Eigen::ArrayXd costs = ceilings.size() > 0 ? ceilings : NearestDistances(rows, centers);
    centers = RunQuasiNewton({rows, share * costs, ceilings}, centers, run);
  }
  return centers;
}

}  // namespace akin
