#include "server/engine/subspace/memberships.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"
#include "server/engine/core/random.h"
#include "server/engine/kmeans/problem.h"

namespace akin {
namespace {

class Hard final : public Memberships {
 public:
  Hard(Labels start, const SubspaceOptions& options)
      : labels_(std::move(start)), clusters_(options.clusters), restarts_(options.restarts), random_(options.seed) {}

  ClusterMeans Means(const FloatMatrix& rows) const override { return ClusterMeans::Of(rows, labels_, clusters_); }

  absl::StatusOr<bool> Improve(const FloatMatrix& projected, Run& run) override {
    const DensePoints<float> points(projected);
    ASSIGN_OR_RETURN(CenterClustering next,
                     KMeans(points, {.clusters = clusters_, .initial_centers = Means(projected).means}, run));
    if (Adopt(std::move(next.assignments.labels))) return true;
    // Clusters that are merged or split in error hold each other in place, but the subspace may show it.
    ASSIGN_OR_RETURN(CenterClustering fresh, FreshKMeans(points, clusters_, restarts_, random_(), run));
    if (fresh.objective >= (1 - kNotable) * next.objective) return false;
    labels_ = std::move(fresh.assignments.labels);
    return true;
  }

 private:
  static constexpr double kNotable = 1e-3;

  bool Adopt(Labels next) {
    RowIndex moved = 0;
    for (size_t row = 0; row < next.size(); ++row) moved += next[row] != labels_[row] ? 1 : 0;
    labels_ = std::move(next);
    return static_cast<double>(moved) > kNotable * static_cast<double>(labels_.size());
  }

  Labels labels_;
  int clusters_;
  int restarts_;
  Random random_;
};

// The memberships are the squares of `roots_`, whose rows have unit length. The objective is convex in them, so any
// step that shifts each row toward its nearer centers improves it: there is no line search.
class Soft final : public Memberships {
 public:
  Soft(const Labels& start, int clusters)
      : roots_(FloatMatrix::Constant(std::ssize(start), clusters, std::sqrt(kDoubt / static_cast<float>(clusters)))) {
    for (RowIndex row = 0; row < roots_.rows(); ++row) {
      roots_(row, start[row]) = std::sqrt(1 - kDoubt + (kDoubt / static_cast<float>(clusters)));
    }
  }

  ClusterMeans Means(const FloatMatrix& rows) const override {
    return ClusterMeans::FromSums(SumBlocks(rows.rows(), [&](RowRange block) {
      const Matrix shares = roots_.middleRows(block.first, block.count).cast<double>().cwiseAbs2();
      const Matrix members = rows.middleRows(block.first, block.count).cast<double>();
      Matrix sums(roots_.cols(), rows.cols() + 1);
      sums << Product(shares, members, Transposed::kLeft), shares.colwise().sum().transpose();
      return sums;
    }));
  }

  absl::StatusOr<bool> Improve(const FloatMatrix& projected, Run& run) override {
    double moved = 0;
    for (int step = 0; step < kStepsPerRound; ++step) {
      RETURN_IF_ERROR(run.Check());
      const FloatMatrix centers = Means(projected).means.cast<float>();
      moved += SumBlocks(projected.rows(), [&](RowRange block) { return Step(projected, centers, block); });
    }
    return moved > 1e-3 * static_cast<double>(projected.rows());
  }

 private:
  static constexpr float kDoubt = 0.3F;  // The share of each row that starts out spread over all clusters.
  static constexpr int kStepsPerRound = 3;
  static constexpr float kLeastFactor = 0.3F;
  static constexpr float kLeastRoot = 1e-4F;  // The gradient vanishes at 0, so a row could never come back.

  // Returns how much membership changed cluster.
  double Step(const FloatMatrix& projected, const FloatMatrix& centers, RowRange block) {
    const FloatMatrix distances = SquaredDistances(projected.middleRows(block.first, block.count), centers);
    const float rate = 1 / std::sqrt(static_cast<float>(projected.cols()));
    double moved = 0;
    Eigen::RowVectorXf before;
    for (RowIndex i = 0; i < block.count; ++i) {
      auto roots = roots_.row(block.first + i);
      before = roots.cwiseAbs2();
      const float expected = before.dot(distances.row(i));
      roots.array() *= (1 + (rate * (expected - distances.row(i).array()))).max(kLeastFactor);
      roots = (roots / roots.norm()).cwiseMax(kLeastRoot);
      moved += (roots.cwiseAbs2() - before).cwiseAbs().sum() / 2;
    }
    return moved;
  }

  FloatMatrix roots_;
};

}  // namespace

absl::StatusOr<CenterClustering> FreshKMeans(const DensePoints<float>& points, int clusters, int restarts,
                                             std::uint64_t seed, Run& run) {
  const RowIndex sample_rows = std::max<RowIndex>(20000, RowIndex{100} * clusters);
  KMeansOptions options{.clusters = clusters, .seed = seed, .restarts = restarts};
  if (points.rows() <= 2 * sample_rows) return KMeans(points, options, run);
  const DensePoints<float> sample(points.values()(Random(seed).Sample(points.rows(), sample_rows), Eigen::all));
  // A sample can miss a small, far cluster, which k-means++ on all rows would not. So that is tried too.
  ASSIGN_OR_RETURN(CenterClustering plain, KMeans(points, {.clusters = clusters, .seed = seed}, run));
  if (CountDistinctRows(sample, {}, clusters) < clusters) return plain;
  ASSIGN_OR_RETURN(const CenterClustering sampled, KMeans(sample, options, run));
  options.initial_centers = sampled.centers;
  ASSIGN_OR_RETURN(CenterClustering refined, KMeans(points, options, run));
  return std::move(refined.objective < plain.objective ? refined : plain);
}

std::unique_ptr<Memberships> HardMemberships(Labels start, const SubspaceOptions& options) {
  return std::make_unique<Hard>(std::move(start), options);
}

std::unique_ptr<Memberships> SoftMemberships(const Labels& start, int clusters) {
  return std::make_unique<Soft>(start, clusters);
}

}  // namespace akin
