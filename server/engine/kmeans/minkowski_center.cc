#include "server/engine/kmeans/minkowski_center.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace akin {
namespace {

// Where half of the weight lies on each side of a gap, the middle of the gap.
double WeightedMedian(const Eigen::ArrayXd& values, const Eigen::ArrayXd& weights) {
  std::vector<std::pair<double, double>> entries(values.size());
  for (Eigen::Index i = 0; i < values.size(); ++i) entries[i] = {values[i], weights[i]};
  const auto by_value = [](const auto& left, const auto& right) { return left.first < right.first; };
  double needed = weights.sum() / 2;
  auto first = entries.begin();
  auto last = entries.end();
  while (last - first > 1) {
    const auto middle = first + ((last - first) / 2);
    std::nth_element(first, middle, last, by_value);
    const double below = std::accumulate(first, middle, 0.0, [](double sum, const auto& e) { return sum + e.second; });
    if (below == needed) return std::midpoint(std::max_element(first, middle, by_value)->first, middle->first);
    if (below > needed) {
      last = middle;
    } else {
      needed -= below;
      first = middle;
    }
  }
  return first->first;
}

// size^exponent for sizes in (0, 1]. Whole and half exponents, the usual ones, avoid the slow logarithm.
Eigen::ArrayXd Power(const Eigen::ArrayXd& sizes, double exponent) {
  const double whole = std::floor(exponent);
  if (whole != exponent && whole + 0.5 != exponent) return (exponent * sizes.log()).exp();
  Eigen::ArrayXd power = whole == exponent ? Eigen::ArrayXd::Ones(sizes.size()) : Eigen::ArrayXd(sizes.sqrt());
  for (int i = 0; i < whole; ++i) power *= sizes;
  return power;
}

// Newton's method on the slope, which rises with c. It bisects where a step would leave the bracket or gains too
// little.
double FindZeroSlope(const Eigen::ArrayXd& values, const Eigen::ArrayXd& weights, double order, double guess) {
  double low = values.minCoeff();
  double high = values.maxCoeff();
  const double range = high - low;
  double center = std::clamp(guess, low, high);
  double last_step = range;
  for (int round = 0; round < 100 && high - low > 1e-9 * range; ++round) {
    const Eigen::ArrayXd offsets = (center - values) / range;
    const Eigen::ArrayXd sizes = offsets.abs().max(1e-12);
    const Eigen::ArrayXd curvatures = weights * Power(sizes, order - 1) / sizes;
    const double slope = (curvatures * offsets).sum();
    // Below order 2 a value at the center has infinite curvature, so it is the slope that shows the end, not the step.
    if (std::abs(slope) <= 1e-8 * (curvatures * sizes).sum()) break;
    (slope > 0 ? high : low) = center;
    double next = center - (range * slope / ((order - 1) * curvatures.sum()));
    const bool inside = next > low && next < high;
    if (!inside || std::abs(next - center) > last_step / 2) next = std::midpoint(low, high);
    last_step = std::abs(next - center);
    center = next;
  }
  return center;
}

}  // namespace

double MinkowskiCenter(const Eigen::ArrayXd& values, const Eigen::ArrayXd& weights, double order, double guess) {
  if (order == 1) return WeightedMedian(values, weights);
  if (std::isinf(order)) return std::midpoint(values.minCoeff(), values.maxCoeff());
  return FindZeroSlope(values, weights, order, guess);
}

}  // namespace akin
