#include "server/engine/questions/strategies/strategies.h"

namespace akin {
namespace {

class RandomOutlook final : public Outlook {
 public:
  explicit RandomOutlook(const Situation& situation) : beliefs_(situation.beliefs), scores_(situation.pool_size()) {
    Random random = situation.random;
    for (float& score : scores_) score = static_cast<float>(random.Uniform());
  }

  Eigen::VectorXf Scores() const override { return scores_; }
  Eigen::ArrayXf Chances(int index) const override { return beliefs_.chances().row(index); }
  void Suppose(int /*index*/, int /*neighborhood*/) override {}
  bool DependsOnAnswers() const override { return false; }
  std::unique_ptr<Outlook> Clone() const override { return std::make_unique<RandomOutlook>(*this); }

 private:
  const Beliefs& beliefs_;
  Eigen::VectorXf scores_;
};

}  // namespace

std::unique_ptr<Outlook> AssessAtRandom(const Situation& situation) {
  return std::make_unique<RandomOutlook>(situation);
}

}  // namespace akin
