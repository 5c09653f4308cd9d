#include <algorithm>
#include <cstdint>
#include <limits>
#include <set>

#include "server/engine/core/distance.h"
#include "server/engine/questions/strategies/placed_rows.h"
#include "server/engine/questions/strategies/published.h"

namespace akin {
namespace {

enum class Consolidation : std::uint8_t { kRandom, kMinMax };

// Min-max's similarity is a Gaussian of the distance, so the least similar row is the farthest at any width.
class FarthestFirstOutlook final : public Outlook {
 public:
  FarthestFirstOutlook(const Situation& situation, Consolidation consolidation)
      : placed_(std::make_shared<PlacedRows>(situation)),
        consolidation_(consolidation),
        scores_(Eigen::VectorXf::Constant(situation.pool_size(), std::numeric_limits<float>::max())) {
    const bool exploring = situation.known.incomplete || placed_->found.size() < placed_->members.size();
    by_distance_ = exploring || consolidation == Consolidation::kMinMax;
    if (!by_distance_) {
      Random random = situation.random;
      for (float& score : scores_) score = static_cast<float>(random.Uniform());
      return;
    }
    // A row that is still being placed counts too: it will soon be in some neighborhood.
    std::set<int> named = {placed_->members[placed_->found.front()].front()};
    for (const Knowledge::Link& link : situation.known.links) named.insert({link.left, link.right});
    KeepAwayFrom(std::vector(named.begin(), named.end()));
  }

  Eigen::VectorXf Scores() const override { return scores_; }

  // The papers give only an order: by the nearest mean, or for min-max by the nearest member.
  Eigen::ArrayXf Chances(int index) const override {
    const auto row = placed_->coordinates.row(index);
    Eigen::ArrayXf distances = Eigen::ArrayXf::Constant(std::ssize(placed_->found), std::numeric_limits<float>::max());
    for (int i = 0; i < distances.size(); ++i) {
      const int place = placed_->found[i];
      if (consolidation_ == Consolidation::kRandom) {
        distances[i] = std::min(distances[i], (row - placed_->means.row(place)).squaredNorm());
        continue;
      }
      for (const int member : placed_->members[place]) {
        if (member != index)
          distances[i] = std::min(distances[i], (row - placed_->coordinates.row(member)).squaredNorm());
      }
    }
    distances += std::numeric_limits<float>::min();
    return placed_->Chances((distances.minCoeff() / distances).square());
  }

  void Suppose(int index, int /*neighborhood*/) override {
    if (by_distance_) KeepAwayFrom(std::span(&index, 1));
  }

  bool DependsOnAnswers() const override { return false; }
  std::unique_ptr<Outlook> Clone() const override { return std::make_unique<FarthestFirstOutlook>(*this); }

 private:
  void KeepAwayFrom(std::span<const int> indexes) {
    if (scores_.size() == 0) return;
    const auto pool = placed_->coordinates.bottomRows(scores_.size());
    ForEachPart({0, std::ssize(indexes)}, kBlockRows, [&](RowRange part) {
      const FloatMatrix others = SelectRows(placed_->coordinates, indexes.subspan(part.first, part.count));
      scores_ = scores_.cwiseMin(SquaredDistances(pool, others).rowwise().minCoeff());
    });
  }

  std::shared_ptr<const PlacedRows> placed_;
  Consolidation consolidation_;
  bool by_distance_ = true;
  Eigen::VectorXf scores_;
};

}  // namespace

std::unique_ptr<Outlook> AssessByExploring(const Situation& situation) {
  return std::make_unique<FarthestFirstOutlook>(situation, Consolidation::kRandom);
}

std::unique_ptr<Outlook> AssessByMinMax(const Situation& situation) {
  return std::make_unique<FarthestFirstOutlook>(situation, Consolidation::kMinMax);
}

}  // namespace akin
