#include "server/engine/kmeans/ward.h"

#include <limits>
#include <vector>

#include "server/engine/core/distance.h"

namespace akin {
namespace {

// Keeps each center's cheapest partner, and no table of all pairs.
class Merger {
 public:
  Merger(Matrix centers, Eigen::VectorXd weights)
      : centers_(std::move(centers)),
        weights_(std::move(weights)),
        tiles_(centers_),
        partners_(centers_.rows()),
        costs_(centers_.rows()),
        stale_(centers_.rows()) {
    constexpr RowIndex kAtOnce = 64;
    ForEachPart({0, centers_.rows()}, kAtOnce, [&](RowRange part) { FindPartners(part); });
  }

  void MergeCheapest() {
    RowIndex kept = 0;
    // A merge never makes a center cheaper to join, so an old cost is a lower bound.
    for (costs_.minCoeff(&kept); stale_[kept]; costs_.minCoeff(&kept)) FindPartners({kept, 1});
    const RowIndex gone = partners_[kept];
    weights_[kept] += weights_[gone];
    centers_.row(kept) += (centers_.row(gone) - centers_.row(kept)) * (weights_[gone] / weights_[kept]);
    weights_[gone] = 0;
    costs_[gone] = kNever;
    const RowIndex tile = kept - (kept % kTileRows);
    tiles_.Fill(tile, centers_.middleRows(tile, std::min<RowIndex>(kTileRows, centers_.rows() - tile)));
    for (RowIndex i = 0; i < centers_.rows(); ++i)
      stale_[i] = stale_[i] || partners_[i] == kept || partners_[i] == gone;
  }

  Matrix Remaining() const {
    std::vector<RowIndex> remaining;
    for (RowIndex i = 0; i < centers_.rows(); ++i) {
      if (weights_[i] > 0) remaining.push_back(i);
    }
    return centers_(remaining, Eigen::all);
  }

 private:
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  void FindPartners(RowRange range) {
    distances_.resize(range.count, centers_.rows());
    SquaredDistances(centers_.middleRows(range.first, range.count), tiles_.view(), distances_);
    for (RowIndex i = range.first; i < range.end(); ++i) {
      costs_[i] = kNever;
      stale_[i] = false;
      for (RowIndex j = 0; j < centers_.rows(); ++j) {
        if (j == i || weights_[j] == 0) continue;
        const double cost = distances_(i - range.first, j) * (weights_[j] / (weights_[i] + weights_[j])) * weights_[i];
        if (cost < costs_[i]) std::tie(costs_[i], partners_[i]) = std::pair(cost, j);
      }
    }
  }

  Matrix centers_;
  Eigen::VectorXd weights_;  // 0 once merged away.
  Tiles<double> tiles_;
  std::vector<RowIndex> partners_;
  Eigen::VectorXd costs_;
  std::vector<bool> stale_;
  Matrix distances_;
};

}  // namespace

Matrix WardMerge(Matrix centers, Eigen::VectorXd weights, RowIndex count) {
  const RowIndex merges = centers.rows() - count;
  Merger merger(std::move(centers), std::move(weights));
  for (RowIndex merge = 0; merge < merges; ++merge) merger.MergeCheapest();
  return merger.Remaining();
}

}  // namespace akin
