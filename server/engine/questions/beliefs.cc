#include "server/engine/questions/beliefs.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "server/engine/core/linear_algebra.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"
#include "server/engine/questions/tuning.h"

namespace akin {
namespace {

// The cost of an exact Gaussian process is cubic in these.
constexpr RowIndex kMostTrainingRows = 1024;
constexpr RowIndex kMostRowsForAllKernels = 256;
constexpr RowIndex kKernelsForManyRows = 3;
constexpr float kNegligibleWeight = 0.01F;

// The inverse of a positive definite matrix by halves, which leaves nearly all the work to Product.
Matrix InverseByHalves(const ConstRef<double>& matrix) {
  if (matrix.rows() <= 24) return InvertPositiveDefinite(matrix).value();
  const RowIndex top = matrix.rows() / 2;
  const RowIndex rest = matrix.rows() - top;
  Matrix inverse = Matrix::Zero(matrix.rows(), matrix.rows());
  inverse.topLeftCorner(top, top) = InverseByHalves(matrix.topLeftCorner(top, top));
  const Matrix solved = Product(inverse.topLeftCorner(top, top), matrix.topRightCorner(top, rest));
  inverse.bottomRightCorner(rest, rest) =
      InverseByHalves(matrix.bottomRightCorner(rest, rest) - Product(matrix.bottomLeftCorner(rest, top), solved));
  AddProduct(solved, inverse.bottomRightCorner(rest, rest), Transposed::kNeither, -1,
             inverse.topRightCorner(top, rest));
  inverse.bottomLeftCorner(rest, top) = inverse.topRightCorner(top, rest).transpose();
  AddProduct(solved, inverse.bottomLeftCorner(rest, top), Transposed::kNeither, -1, inverse.topLeftCorner(top, top));
  return inverse;
}

FloatMatrix NoisyInverse(const FloatMatrix& similarities, double noise, double intercept) {
  Matrix noisy = similarities.cast<double>().array() + intercept;
  noisy.diagonal().array() += noise;
  return InverseByHalves(noisy).cast<float>();
}

std::vector<RowIndex> Joined(std::vector<RowIndex> first, std::span<const RowIndex> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The rows to learn from, such that any first part has every neighborhood in equal shares.
std::vector<int> ChooseTraining(const Knowledge& known) {
  std::vector<bool> answered(known.rows.size());
  // A loose answer says almost nothing of an open row's place, and many such rows would drown the placed ones.
  for (const Knowledge::Link& link : known.links) {
    if (!link.loose) answered[link.left] = answered[link.right] = true;
  }
  std::vector<std::vector<int>> members(known.neighborhoods() + 1);  // The open rows come last.
  for (int row = 0; row < std::ssize(known.rows); ++row) {
    const int neighborhood = known.NeighborhoodOf(row);
    if (neighborhood >= 0 || answered[row])
      members[neighborhood >= 0 ? neighborhood : known.neighborhoods()].push_back(row);
  }
  std::vector<std::pair<int, int>> turns;
  for (std::vector<int>& rows : members) {
    // The earliest rows are the typical ones, and the later ones mark the borders: take the first, then any.
    Random random(0);
    for (int last = std::ssize(rows) - 1; last > 1; --last) std::swap(rows[last], rows[1 + random.Below(last)]);
    for (int turn = 0; turn < std::ssize(rows); ++turn) turns.emplace_back(turn, rows[turn]);
  }
  std::ranges::sort(turns);
  std::vector<int> training(std::min(kMostTrainingRows, std::ssize(turns)));
  for (int i = 0; i < std::ssize(training); ++i) training[i] = turns[i].second;
  return training;
}

Eigen::ArrayXXf ChancesOf(const Eigen::ArrayXXf& predictions) {
  const float sharpness = tuning::kSharpness * std::max(1.0F, std::log10(static_cast<float>(predictions.cols())));
  const Eigen::ArrayXf highest = predictions.rowwise().maxCoeff();
  Eigen::ArrayXXf chances = (sharpness * (predictions.colwise() - highest)).max(-20).exp();
  const Eigen::ArrayXf sums = chances.rowwise().sum();
  return chances.colwise() /= sums;
}

// What to regress on: a placed row's neighborhood, and for an open row the chances that its answers leave.
FloatMatrix TargetsOf(const Knowledge& known, std::span<const int> training, const Eigen::ArrayXXf& chances) {
  Eigen::ArrayXXf all = Eigen::ArrayXXf::Ones(known.rows.size(), known.neighborhoods());
  for (RowIndex i = 0; i < chances.rows(); ++i) all.row(training[i]) = chances.row(i);
  const Eigen::ArrayXXf logs = GroupLogChances(known, all);
  FloatMatrix targets = FloatMatrix::Zero(training.size(), known.neighborhoods());
  for (RowIndex i = 0; i < targets.rows(); ++i) {
    if (const int neighborhood = known.NeighborhoodOf(training[i]); neighborhood >= 0) {
      targets(i, neighborhood) = 1;
    } else {
      targets.row(i) = Softmax(logs.row(known.group[training[i]]));
    }
  }
  return targets;
}

// Few answers say little about the sizes of the clusters, so lean toward equal ones.
void Balance(Eigen::ArrayXXf& predictions, RowIndex asked_rows) {
  const auto some = predictions.topRows(std::min<RowIndex>(predictions.rows(), 1000));
  if (asked_rows > kMostRowsForAllKernels) return;
  for (int round = 0; round < 3; ++round) {
    const Eigen::ArrayXf shares = ChancesOf(some).colwise().mean();
    predictions.rowwise() -= (shares * shares.size()).log().transpose() / (tuning::kBalance + asked_rows);
  }
}

// The neighborhood that each starting cluster stands for, or -1. It is that of its typical row, but one row can
// mislead: a neighborhood with several starts gives one up to a neighborhood with none that has as many rows in it.
std::vector<int> OwnersOfStarts(const Geometry& geometry, const Knowledge& known, const LocatedRows& located) {
  const int starts = static_cast<int>(geometry.starts.size());
  std::vector<int> owners(starts);
  std::vector<int> owned(known.neighborhoods());
  for (int start = 0; start < starts; ++start) {
    owners[start] = known.NeighborhoodOf(start);
    if (owners[start] >= 0) ++owned[owners[start]];
  }
  if (geometry.start_prior < 1) return owners;  // Such starts often do split a class.
  std::map<std::pair<int, int>, int> rows;      // By start and neighborhood.
  for (int row = 0; row < std::ssize(known.rows); ++row) {
    if (known.NeighborhoodOf(row) >= 0) ++rows[{located.StartLabel(row), known.NeighborhoodOf(row)}];
  }
  std::vector<std::tuple<int, int, int>> claims;
  for (const auto& [place, count] : rows) {
    const auto held = rows.find({place.first, owners[place.first]});
    claims.emplace_back(count - (held == rows.end() ? 0 : held->second), place.first, place.second);
  }
  std::ranges::sort(claims, std::greater());
  for (const auto& [lead, start, claimant] : claims) {
    if (lead < 0 || owned[claimant] > 0 || owners[start] < 0 || owned[owners[start]] < 2) continue;
    --owned[std::exchange(owners[start], claimant)];
    ++owned[claimant];
  }
  return owners;
}

}  // namespace

// One kernel's regression, from two prior means: none, and the starting clustering.
struct Beliefs::Expert {
  int kernel = 0;
  FloatMatrix training_values;
  FloatMatrix inverse;
  float plain_weight = 0;
  float started_weight = 0;
  // Of the weighted sum of the two.
  FloatMatrix coefficients;
  FloatMatrix left_out;
};

std::vector<Beliefs::Expert> Beliefs::Train(const Knowledge& known, std::span<const int> training,
                                            std::span<const int> kernels, FloatMatrix& left_out) {
  const RowIndex size = std::ssize(training);
  const int classes = known.neighborhoods();
  std::vector<Expert> experts;
  for (const int index : kernels) {
    const Kernel& kernel = geometry_.kernels[index];
    FloatMatrix values = located_.Values(kernel.view, training);
    FloatMatrix inverse =
        NoisyInverse(Similarities(kernel, values, values), kernel.noise * tuning::kNoise, tuning::kIntercept);
    experts.push_back({index, std::move(values), std::move(inverse)});
  }
  FloatMatrix means(size, classes);
  Eigen::ArrayXf judged(size);  // Whose error says something about a kernel.
  bool any_open = false;
  for (RowIndex i = 0; i < size; ++i) {
    means.row(i) = start_targets_.row(located_.StartLabel(training[i]));
    any_open = any_open || known.NeighborhoodOf(training[i]) < 0;
  }
  // An open row's target needs a prediction, so a first pass takes every neighborhood that it may be in as equal.
  Eigen::ArrayXXf chances;
  for (int pass = 0; pass < (any_open ? 2 : 1); ++pass) {
    const FloatMatrix targets = TargetsOf(known, training, chances);
    judged = (targets.rowwise().maxCoeff().array() > 0.99F).cast<float>();
    FloatMatrix both(size, 2 * classes);
    both << targets, targets - means;
    std::vector<FloatMatrix> solved;
    Eigen::ArrayXf logs(2 * experts.size());
    for (const Expert& expert : experts) {
      const FloatMatrix& coefficients = solved.emplace_back(Product(expert.inverse, both));
      const Eigen::ArrayXf scale = judged / expert.inverse.diagonal().array().square();
      const Eigen::ArrayXf plain = coefficients.leftCols(classes).rowwise().squaredNorm().array() * scale;
      Eigen::ArrayXf started = coefficients.rightCols(classes).rowwise().squaredNorm().array() * scale;
      // The starting clustering is right about its own typical rows by definition, which earns it nothing.
      for (RowIndex i = 0; i < size; ++i) started[i] = training[i] < start_targets_.rows() ? plain[i] : started[i];
      const float prior = geometry_.kernels[expert.kernel].prior;
      logs[2 * solved.size() - 2] = std::log(prior) - (tuning::kErrorPenalty * plain.sum());
      logs[2 * solved.size() - 1] = std::log(prior * geometry_.start_prior) - (tuning::kErrorPenalty * started.sum());
    }
    const Eigen::ArrayXf weights = Softmax(logs);
    left_out = targets;
    kernel_weights_.setZero(geometry_.kernels.size());
    for (int i = 0; i < std::ssize(experts); ++i) {
      Expert& expert = experts[i];
      expert.plain_weight = weights[2 * i];
      expert.started_weight = weights[(2 * i) + 1];
      kernel_weights_[expert.kernel] = expert.plain_weight + expert.started_weight;
      expert.coefficients =
          (expert.plain_weight * solved[i].leftCols(classes)) + (expert.started_weight * solved[i].rightCols(classes));
      left_out -= expert.inverse.diagonal().cwiseInverse().asDiagonal() * expert.coefficients;
    }
    chances = ChancesOf(left_out);
  }
  return experts;
}

Eigen::ArrayXXf Beliefs::Predict(std::span<const Expert> experts) const {
  Eigen::ArrayXXf predictions(rows_.size(), start_targets_.cols());
  ForEachBlock(predictions.rows(), [&](RowRange range) {
    std::vector<int> indexes(range.count);
    std::iota(indexes.begin(), indexes.end(), range.first);
    FloatMatrix sum = FloatMatrix::Zero(range.count, predictions.cols());
    float started = 0;
    for (const Expert& expert : experts) {
      if (kernel_weights_[expert.kernel] < kNegligibleWeight) continue;
      const Kernel& kernel = geometry_.kernels[expert.kernel];
      const FloatMatrix values = located_.Values(kernel.view, indexes);
      if (kernel.shape == Kernel::Shape::kDot) {
        AddProduct(values, Product(expert.training_values, expert.coefficients, Transposed::kLeft),
                   Transposed::kNeither, 1, sum);
      } else {
        AddProduct(Similarities(kernel, values, expert.training_values), expert.coefficients, Transposed::kNeither, 1,
                   sum);
      }
      sum.rowwise() += static_cast<float>(tuning::kIntercept) * expert.coefficients.colwise().sum();
      started += expert.started_weight;
    }
    for (RowIndex i = 0; i < range.count; ++i)
      sum.row(i) += started * start_targets_.row(located_.StartLabel(indexes[i]));
    predictions.middleRows(range.first, range.count) = sum;
  });
  return predictions;
}

Beliefs::Beliefs(const Geometry& geometry, const Knowledge& known, std::span<const RowIndex> unasked)
    : geometry_(geometry),
      rows_(Joined(known.rows, unasked)),
      located_(geometry, rows_),
      training_(ChooseTraining(known)),
      start_targets_(FloatMatrix::Zero(geometry.starts.size(), known.neighborhoods())) {
  for (int start = 0; const int owner : OwnersOfStarts(geometry, known, located_)) {
    if (owner >= 0) start_targets_(start, owner) = tuning::kStartStrength;
    ++start;
  }
  std::vector<int> kernels(geometry.kernels.size());
  std::iota(kernels.begin(), kernels.end(), 0);
  FloatMatrix left_out;
  if (std::ssize(training_) > kMostRowsForAllKernels) {
    Train(known, std::span(training_).first(kMostRowsForAllKernels), kernels, left_out);
    kernels = HighestFirst(kernel_weights_, kKernelsForManyRows);
  }
  const std::vector<Expert> experts = Train(known, training_, kernels, left_out);

  Eigen::ArrayXXf predictions = Predict(experts);
  for (RowIndex i = 0; i < left_out.rows(); ++i) predictions.row(training_[i]) = left_out.row(i);
  Balance(predictions, std::ssize(training_));
  chances_ = ChancesOf(predictions);
}

// The mean of the guiding kernels and the best one.
FloatMatrix Beliefs::MixedSimilarities(std::span<const int> down, std::span<const int> across) const {
  Eigen::VectorXf weights(kernel_weights_.size());
  for (int i = 0; i < weights.size(); ++i) weights[i] = geometry_.kernels[i].guides ? 1 : 0;
  weights[HighestFirst(kernel_weights_, 1)[0]] += 1;
  weights /= weights.sum();
  FloatMatrix sum = FloatMatrix::Zero(down.size(), across.size());
  for (int index = 0; index < weights.size(); ++index) {
    if (weights[index] == 0) continue;
    const Kernel& kernel = geometry_.kernels[index];
    sum +=
        weights[index] * Similarities(kernel, located_.Values(kernel.view, down), located_.Values(kernel.view, across));
  }
  return sum;
}

Beliefs::Covariance Beliefs::PosteriorCovariance(std::span<const int> indexes, RowIndex leading) const {
  const FloatMatrix to_training = MixedSimilarities(indexes, training_);
  const FloatMatrix solved =
      Product(to_training, NoisyInverse(MixedSimilarities(training_, training_), tuning::kNoise, 0));
  Covariance covariance{MixedSimilarities(indexes.first(leading), indexes),
                        (1 - solved.cwiseProduct(to_training).rowwise().sum().array()).max(0)};
  AddProduct(solved.topRows(leading), to_training, Transposed::kRight, -1, covariance.values);
  return covariance;
}

float AnswerStrength(double error_rate) {
  return error_rate > 0 ? std::log((1 - std::min(error_rate, 0.5)) / std::min(error_rate, 0.5)) : 50;
}

Eigen::ArrayXf Softmax(const Eigen::ArrayXf& logs) {
  const Eigen::ArrayXf values = (logs - logs.maxCoeff()).max(-30).exp();
  return values / values.sum();
}

Eigen::ArrayXXf GroupLogChances(const Knowledge& known, const Eigen::Ref<const Eigen::ArrayXXf>& chances) {
  Eigen::ArrayXXf logs = Eigen::ArrayXXf::Zero(known.neighborhood.size(), known.neighborhoods());
  for (int row = 0; row < std::ssize(known.rows); ++row) {
    if (known.NeighborhoodOf(row) < 0) logs.row(known.group[row]) += chances.row(row).log();
  }
  const float strength = AnswerStrength(known.error_rate);
  for (const Knowledge::Link& link : known.links) {
    for (const auto& [row, other] : {std::pair(link.left, link.right), std::pair(link.right, link.left)}) {
      const int neighborhood = known.NeighborhoodOf(other);
      if (neighborhood >= 0) logs(known.group[row], neighborhood) += link.same ? strength : -strength;
    }
  }
  return logs;
}

}  // namespace akin
