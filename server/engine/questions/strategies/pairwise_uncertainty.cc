#include <algorithm>
#include <cmath>

#include "server/engine/core/distance.h"
#include "server/engine/questions/strategies/placed_rows.h"
#include "server/engine/questions/strategies/published.h"

namespace akin {
namespace {

// Reads the clusters of PCK-means as round Gaussians of one variance. A row's chance of being with a placed row is
// then its chance of that row's cluster. No such chance is nearer one half than the highest, so the loop's first
// question, against the likeliest neighborhood, is the pair that the strategy wants.
class PairwiseUncertaintyOutlook final : public Outlook {
 public:
  explicit PairwiseUncertaintyOutlook(const Situation& situation)
      : placed_(std::make_shared<PlacedRows>(situation)),
        pool_size_(situation.pool_size()),
        labels_(Recluster(situation, *placed_, PckMeans)),
        centers_(FloatMatrix::Zero(std::ranges::max(labels_) + 1, placed_->coordinates.cols())),
        sizes_(centers_.rows()) {
    for (int index = 0; index < std::ssize(labels_); ++index) Shift(labels_[index], index, 1);
    for (const std::vector<int>& members : placed_->members) clusters_.push_back(labels_[members.front()]);
    distances_ = SquaredDistances(placed_->coordinates, centers_);
    double squares = 0;
    for (int index = 0; index < std::ssize(labels_); ++index) squares += distances_(index, labels_[index]);
    twice_variance_ =
        std::max(1e-30F, static_cast<float>(2 * squares / static_cast<double>(placed_->coordinates.size())));
    Rescore();
  }

  Eigen::VectorXf Scores() const override { return scores_; }

  Eigen::ArrayXf Chances(int index) const override {
    Eigen::ArrayXf logs(placed_->found.size());
    for (int i = 0; i < logs.size(); ++i) logs[i] = -distances_(index, clusters_[placed_->found[i]]) / twice_variance_;
    return placed_->Chances(Softmax(logs));
  }

  void Suppose(int index, int neighborhood) override {
    const int from = labels_[index];
    const int to = clusters_[neighborhood];
    if (from == to || sizes_[from] == 1) return;
    labels_[index] = to;
    Shift(from, index, -1);
    Shift(to, index, 1);
    for (const int cluster : {from, to}) {
      distances_.col(cluster) = (placed_->coordinates.rowwise() - centers_.row(cluster)).rowwise().squaredNorm();
    }
    Rescore();
  }

  bool DependsOnAnswers() const override { return true; }
  std::unique_ptr<Outlook> Clone() const override { return std::make_unique<PairwiseUncertaintyOutlook>(*this); }

 private:
  // `sign` is 1 to add the row to the cluster's mean and -1 to take it out.
  void Shift(int cluster, int index, int sign) {
    sizes_[cluster] += sign;
    centers_.row(cluster) +=
        (placed_->coordinates.row(index) - centers_.row(cluster)) / static_cast<float>(sign * sizes_[cluster]);
  }

  void Rescore() {
    scores_.resize(pool_size_);
    Eigen::RowVectorXf odds;
    for (int i = 0; i < pool_size_; ++i) {
      const auto distances = distances_.row(distances_.rows() - pool_size_ + i).array();
      odds = ((distances.minCoeff() - distances) / twice_variance_).exp();
      float highest = 0;
      for (const int place : placed_->found) highest = std::max(highest, odds[clusters_[place]]);
      scores_[i] = -std::abs((highest / odds.sum()) - 0.5F);
    }
  }

  std::shared_ptr<const PlacedRows> placed_;
  int pool_size_;
  Labels labels_;
  FloatMatrix centers_;
  std::vector<int> sizes_;
  std::vector<int> clusters_;  // Of each neighborhood.
  FloatMatrix distances_;      // Squared, indexes x clusters.
  float twice_variance_ = 1;
  Eigen::VectorXf scores_;
};

}  // namespace

std::unique_ptr<Outlook> AssessByPairwiseUncertainty(const Situation& situation) {
  return std::make_unique<PairwiseUncertaintyOutlook>(situation);
}

}  // namespace akin
