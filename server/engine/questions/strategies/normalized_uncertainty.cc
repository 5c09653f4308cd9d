#include <algorithm>
#include <cmath>

#include "server/engine/questions/strategies/forest.h"
#include "server/engine/questions/strategies/placed_rows.h"
#include "server/engine/questions/strategies/published.h"
#include "server/engine/questions/strategies/strategies.h"

namespace akin {
namespace {

constexpr int kTrees = 50;
// Of rows that are equally uncertain, as all are while there is one neighborhood, a random one is taken.
constexpr float kTieBreak = 1e-5F;

class NormalizedUncertaintyOutlook final : public Outlook {
 public:
  explicit NormalizedUncertaintyOutlook(const Situation& situation)
      : placed_(std::make_shared<PlacedRows>(situation)),
        forest_(std::make_shared<Forest>(placed_->coordinates, Recluster(situation, *placed_, MpckMeans), kTrees,
                                         situation.random)),
        random_(situation.random.Fork(kTrees)),
        asked_(situation.asked()),
        shared_leaves_(FloatMatrix::Zero(placed_->coordinates.rows(), std::ssize(placed_->found))),
        sizes_(Eigen::ArrayXf::Zero(std::ssize(placed_->found))),
        scores_(situation.pool_size()) {
    for (int column = 0; column < sizes_.size(); ++column) {
      for (const int member : placed_->members[placed_->found[column]]) Join(member, column);
    }
    for (int i = 0; i < scores_.size(); ++i) Rescore(asked_ + i);
  }

  Eigen::VectorXf Scores() const override { return scores_; }
  Eigen::ArrayXf Chances(int index) const override { return placed_->Chances(Similarities(index)); }

  // The forest stays as it is, and only the rows that share a leaf with the new member are scored again.
  void Suppose(int index, int neighborhood) override {
    const auto column = std::ranges::find(placed_->found, neighborhood) - placed_->found.begin();
    if (column == sizes_.size()) return;
    const Eigen::VectorXf before = shared_leaves_.col(column);
    Join(index, static_cast<int>(column));
    for (int other = asked_; other < before.size(); ++other) {
      if (shared_leaves_(other, column) != before[other]) Rescore(other);
    }
  }

  bool DependsOnAnswers() const override { return placed_->found.size() > 1; }
  std::unique_ptr<Outlook> Clone() const override { return std::make_unique<NormalizedUncertaintyOutlook>(*this); }

 private:
  void Join(int member, int column) {
    ++sizes_[column];
    for (int tree = 0; tree < kTrees; ++tree) {
      for (const int mate : forest_->LeafMates(tree, member)) ++shared_leaves_(mate, column);
    }
    shared_leaves_(member, column) -= kTrees;
  }

  // The mean over each found neighborhood's members.
  Eigen::ArrayXf Similarities(int index) const { return shared_leaves_.row(index).transpose().array() / sizes_; }

  void Rescore(int index) {
    Eigen::ArrayXf chances = Similarities(index);
    if (chances.sum() == 0) chances.setOnes();
    chances /= chances.sum();
    float entropy = 0;
    for (const float chance : chances) entropy -= chance > 0 ? chance * std::log2(chance) : 0;
    scores_[index - asked_] = (entropy / ExpectedQuestions(chances, static_cast<int>(chances.size()))) +
                              (kTieBreak * static_cast<float>(random_.Fork(index).Uniform()));
  }

  std::shared_ptr<const PlacedRows> placed_;
  std::shared_ptr<const Forest> forest_;
  Random random_;
  int asked_;
  // Indexes x found neighborhoods: the leaves that a row shares with the members, summed over them.
  FloatMatrix shared_leaves_;
  Eigen::ArrayXf sizes_;
  Eigen::VectorXf scores_;
};

}  // namespace

std::unique_ptr<Outlook> AssessByNormalizedUncertainty(const Situation& situation) {
  return std::make_unique<NormalizedUncertaintyOutlook>(situation);
}

}  // namespace akin
