#include "server/engine/deep/terms.h"

#include <algorithm>
#include <cmath>

#include "server/engine/core/distance.h"
#include "server/engine/core/product.h"

namespace akin {
namespace {

// In double, so that small changes of a loss are not lost.
template <typename Values>
double Total(const Eigen::ArrayBase<Values>& values) {
  double total = 0;
  for (RowIndex row = 0; row < values.rows(); ++row) total += values.row(row).sum();
  return total;
}

// Adds the gradient of a loss whose slopes by the squared distances from `codes` to `others` are `slopes`.
void AddDistanceGradient(const ConstRef<float>& codes, const ConstRef<float>& others, const FloatMatrix& slopes,
                         float weight, MutableRef<float> gradient) {
  for (RowIndex row = 0; row < codes.rows(); ++row) {
    gradient.row(row) += (2 * weight * slopes.row(row).sum()) * codes.row(row);
  }
  AddProduct(slopes, others, Transposed::kNeither, -2 * weight, gradient);
}

FloatMatrix Closeness(const ConstRef<float>& codes, const FloatMatrix& centers) {
  return (1 + SquaredDistances(codes, centers).array()).inverse();
}

FloatMatrix WithUnitSums(FloatMatrix values) {
  for (auto row : values.rowwise()) row /= row.sum();
  return values;
}

}  // namespace

double ReconstructionLoss(const ConstRef<float>& outputs, const ConstRef<float>& inputs, float weight,
                          MutableRef<float> gradient) {
  const auto values = static_cast<float>(outputs.size());
  gradient += (2 * weight / values) * (outputs - inputs);
  return Total((outputs - inputs).array().square()) / values;
}

double AttractionLoss(const ConstRef<float>& codes, float weight, MutableRef<float> gradient) {
  const RowIndex pairs = codes.rows() / 2;
  double total = 0;
  for (RowIndex row = 0; row < pairs; ++row) {
    const auto apart = codes.row(row) - codes.row(pairs + row);
    const float spread = 1 + apart.squaredNorm();
    total += std::log(spread);
    const float slope = 2 * weight / (spread * static_cast<float>(pairs));
    gradient.row(row) += slope * apart;
    gradient.row(pairs + row) -= slope * apart;
  }
  return total / static_cast<double>(pairs);
}

double RepulsionLoss(const ConstRef<float>& codes, float weight, MutableRef<float> gradient) {
  constexpr RowIndex kRun = 256;
  constexpr float kSoftening = 0.1F;  // Bounds the push between codes that nearly coincide.
  double total = 0;
  ForEachPart({0, codes.rows()}, kRun, [&](RowRange run) {
    if (run.count < 2) return;
    const ConstRef<float> some = codes.middleRows(run.first, run.count);
    const auto pairs = static_cast<float>(codes.rows() * (run.count - 1));
    FloatMatrix values = SquaredDistances(some, some);
    auto squared = values.array();
    // The diagonal is at distance 0, and has no gradient.
    const double diagonal = -std::log(kSoftening) * static_cast<double>(run.count);
    total += (Total(((1 + squared) / (kSoftening + squared)).log()) - diagonal) / pairs;
    squared = (kSoftening - 1) / ((1 + squared) * (kSoftening + squared));
    AddDistanceGradient(some, some, values, 2 * weight / pairs, gradient.middleRows(run.first, run.count));
  });
  return total;
}

double GroupSparsityLoss(const ConstRef<float>& codes, int groups, float length, float weight,
                         MutableRef<float> gradient) {
  constexpr float kSmoothing = 0.01F;  // A length has no gradient at 0.
  const float scale = 1 / (length * std::sqrt(static_cast<float>(groups)) * static_cast<float>(codes.rows()));
  double total = 0;
  for (int group = 0; group < groups; ++group) {
    const RowIndex first = codes.cols() * group / groups;
    const RowIndex units = (codes.cols() * (group + 1) / groups) - first;
    for (RowIndex row = 0; row < codes.rows(); ++row) {
      const auto part = codes.row(row).segment(first, units);
      const float own = std::sqrt(part.squaredNorm() + kSmoothing);
      total += own;
      gradient.row(row).segment(first, units) += (weight * scale / own) * part;
    }
  }
  return total * scale;
}

double ClusteringLoss(const ConstRef<float>& codes, const FloatMatrix& centers, const ConstRef<float>& targets,
                      float weight, MutableRef<float> gradient) {
  const auto rows = static_cast<float>(codes.rows());
  const FloatMatrix closeness = Closeness(codes, centers);
  const FloatMatrix memberships = WithUnitSums(closeness);
  AddDistanceGradient(codes, centers, closeness.cwiseProduct(targets - memberships), weight / rows, gradient);
  return -Total(targets.array() * memberships.array().log()) / rows;
}

FloatMatrix FuzzyMemberships(const ConstRef<float>& codes, const FloatMatrix& centers) {
  return WithUnitSums(Closeness(codes, centers));
}

FloatMatrix SharpenedTargets(const FloatMatrix& memberships, const Eigen::RowVectorXf& sizes) {
  return WithUnitSums(memberships.array().square().rowwise() / sizes.array());
}

}  // namespace akin
