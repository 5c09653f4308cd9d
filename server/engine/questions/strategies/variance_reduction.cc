#include <algorithm>
#include <utility>

#include "server/engine/questions/strategies/strategies.h"
#include "server/engine/questions/tuning.h"

namespace akin {
namespace {

// Only so many of the least certain rows count as those that an answer can help.
constexpr RowIndex kMostHelpedRows = 800;
// The least certain of those are the candidates for a question.
constexpr RowIndex kLeastCandidates = 150;

class VarianceReductionOutlook final : public Outlook {
 public:
  explicit VarianceReductionOutlook(const Situation& situation)
      : beliefs_(situation.beliefs), asked_(situation.asked()) {
    const Knowledge& known = situation.known;
    const auto chances = beliefs_.chances().bottomRows(situation.pool_size());
    pool_doubt_ = 1 - chances.rowwise().maxCoeff();
    helped_ = HighestFirst(pool_doubt_, kMostHelpedRows);
    const RowIndex candidates =
        std::min<RowIndex>(helped_.size(), std::max<RowIndex>(kLeastCandidates, known.answers / 8));
    if (candidates == 0) return;

    std::vector<int> indexes = helped_;
    for (int& index : indexes) index += asked_;
    auto [covariance, variances] = beliefs_.PosteriorCovariance(indexes, candidates);
    covariance_ = std::move(covariance);
    variances_ = variances;
    // While clusters may be missing, a row unlike all asked ones is in doubt whatever it is nearest to.
    doubt_ = pool_doubt_(helped_).array() + ((known.incomplete ? 1 : 0) * variances_);
    const int most = known.incomplete ? known.patience : known.neighborhoods() - 1;
    worth_.resize(candidates);
    for (RowIndex i = 0; i < candidates; ++i) {
      worth_[i] = std::pow(doubt_[i], tuning::kOwnDoubtPower) / ExpectedQuestions(chances.row(helped_[i]), most);
    }
  }

  // Candidates score above 0, and the other rows below it by their doubt.
  Eigen::VectorXf Scores() const override {
    Eigen::VectorXf scores = pool_doubt_.array() - 1;
    for (RowIndex i = 0; i < worth_.size(); ++i) {
      const float removed =
          (covariance_.row(i).array().square() * doubt_.transpose()).sum() / (variances_[i] + tuning::kNoise);
      scores[helped_[i]] = worth_[i] * removed;
    }
    return scores;
  }

  Eigen::ArrayXf Chances(int index) const override { return beliefs_.chances().row(index); }

  void Suppose(int index, int /*neighborhood*/) override {
    const RowIndex candidate = std::ranges::find(helped_, index - asked_) - helped_.begin();
    if (candidate >= worth_.size()) return;
    const Eigen::RowVectorXf learned = covariance_.row(candidate) / std::sqrt(variances_[candidate] + tuning::kNoise);
    for (RowIndex i = 0; i < worth_.size(); ++i) covariance_.row(i) -= learned[i] * learned;
    variances_ = (variances_ - learned.transpose().array().square()).max(0);
  }

  bool DependsOnAnswers() const override { return false; }
  std::unique_ptr<Outlook> Clone() const override { return std::make_unique<VarianceReductionOutlook>(*this); }

 private:
  const Beliefs& beliefs_;
  int asked_;
  Eigen::VectorXf pool_doubt_;
  // Rows of the pool, with the candidates for a question first. The members below follow this order.
  std::vector<int> helped_;
  FloatMatrix covariance_;
  Eigen::ArrayXf variances_;
  Eigen::ArrayXf doubt_;
  Eigen::ArrayXf worth_;
};

}  // namespace

std::unique_ptr<Outlook> AssessByVarianceReduction(const Situation& situation) {
  return std::make_unique<VarianceReductionOutlook>(situation);
}

}  // namespace akin
