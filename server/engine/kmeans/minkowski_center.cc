#include "server/engine/kmeans/minkowski_center.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "server/engine/core/buffer.h"
#include "server/engine/core/vectorized.h"

namespace akin {
namespace {

using WeightedValues = std::vector<std::pair<double, double>>;

// The value with the weight `needed` below it; where exactly that lies below a gap, the middle of the gap.
double ValueAtWeight(WeightedValues& entries, double needed) {
  const auto by_value = [](const auto& left, const auto& right) { return left.first < right.first; };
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

struct Band {
  double low = 0;
  double high = 0;
};

// The weight below the band, and that up to its top.
AKIN_VECTORIZED std::pair<double, double> WeighAround(const double* values, const double* weights, Eigen::Index count,
                                                      Band band) {
  double below = 0;
  double through = 0;
#pragma omp simd reduction(+ : below, through)
  for (Eigen::Index i = 0; i < count; ++i) {
    const double weight = weights[i];
    below += values[i] < band.low ? weight : 0;
    through += values[i] <= band.high ? weight : 0;
  }
  return {below, through};
}

// Widens a band around the guess until the median lies inside, and selects only among the values there.
double WeightedMedian(const ColumnValues& values, const ColumnValues& weights, double guess) {
  const double half = weights.sum() / 2;
  const auto some = values.head(std::min<Eigen::Index>(values.size(), 16));
  double reach = std::max((some - guess).abs().mean() / 64, std::numeric_limits<double>::min());
  for (int round = 0;; ++round, reach *= 6) {
    constexpr double kEndless = std::numeric_limits<double>::infinity();
    const Band band = round < 3 ? Band{guess - reach, guess + reach} : Band{-kEndless, kEndless};
    const auto [below, through] = WeighAround(values.data(), weights.data(), values.size(), band);
    if (round < 3 && (below >= half || through <= half)) continue;
    Buffer<Eigen::Index> inside(values.size());
    Eigen::Index count = 0;
    for (Eigen::Index i = 0; i < values.size(); ++i) {  // With no branch, which would be a toss-up.
      inside.data()[count] = i;
      count += static_cast<int>(values[i] >= band.low) & static_cast<int>(values[i] <= band.high);
    }
    WeightedValues entries(count);
    for (Eigen::Index i = 0; i < count; ++i) entries[i] = {values[inside.data()[i]], weights[inside.data()[i]]};
    return ValueAtWeight(entries, half - below);
  }
}

// Few enough values to stay in the cache, and off the heap.
constexpr Eigen::Index kPieceValues = 256;
using Piece = Eigen::Array<double, Eigen::Dynamic, 1, Eigen::ColMajor, kPieceValues>;

// size^exponent for sizes in (0, 1]. Whole and half exponents, the usual ones, avoid the slow logarithm.
Piece Power(const Piece& sizes, double exponent) {
  const double whole = std::floor(exponent);
  if (whole != exponent && whole + 0.5 != exponent) return (exponent * sizes.log()).exp();
  Piece power = whole == exponent ? Piece::Ones(sizes.size()) : Piece(sizes.sqrt());
  for (int i = 0; i < whole; ++i) power *= sizes;
  return whole < 0 ? power / sizes : power;
}

// Of the cost at `center`, with offsets in units of `range`.
struct Derivatives {
  Derivatives(const ColumnValues& values, const ColumnValues& weights, double order, double center, double range) {
    for (Eigen::Index first = 0; first < values.size(); first += kPieceValues) {
      const Eigen::Index count = std::min(kPieceValues, values.size() - first);
      const Piece offsets = (center - values.segment(first, count)) * (1 / range);
      const Piece sizes = offsets.abs().max(1e-12);
      const Piece curvatures = weights.segment(first, count) * Power(sizes, order - 2);
      slope += (curvatures * offsets).sum();
      steepest += (curvatures * sizes).sum();
      curvature += curvatures.sum();
    }
  }

  double slope = 0;
  double steepest = 0;  // What the slope would be if all values pulled one way.
  double curvature = 0;
};

// Newton's method on the slope, which rises with c. It bisects where a step would leave the bracket or gains too
// little.
double FindZeroSlope(const ColumnValues& values, const ColumnValues& weights, double order, double guess) {
  double low = values.minCoeff();
  double high = values.maxCoeff();
  const double range = high - low;
  double center = std::clamp(guess, low, high);
  if (!std::isnormal(range)) return center;
  double last_step = range;
  for (int round = 0; round < 100 && high - low > 1e-9 * range; ++round) {
    const auto [slope, steepest, curvature] = Derivatives(values, weights, order, center, range);
    // Below order 2 a value at the center has infinite curvature, so it is the slope that shows the end, not the step.
    if (std::abs(slope) <= 1e-8 * steepest) break;
    (slope > 0 ? high : low) = center;
    double next = center - (range * slope / ((order - 1) * curvature));
    const bool inside = next > low && next < high;
    if (!inside || std::abs(next - center) > last_step / 2) next = std::midpoint(low, high);
    last_step = std::abs(next - center);
    center = next;
  }
  return center;
}

}  // namespace

double MinkowskiCenter(const ColumnValues& values, const ColumnValues& weights, double order, double guess) {
  if (order == 1) return WeightedMedian(values, weights, guess);
  if (std::isinf(order)) return std::midpoint(values.minCoeff(), values.maxCoeff());
  return FindZeroSlope(values, weights, order, guess);
}

}  // namespace akin
