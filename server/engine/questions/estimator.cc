#include "server/engine/questions/estimator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace akin {

Estimator::Estimator(const Sample& sample, const Evidence& evidence, const Plan& plan, CoordinateCache& cache)
    : sample_(sample),
      evidence_(evidence),
      plan_(plan),
      cache_(cache),
      unplanned_places_(evidence.neighborhoods().size()) {
  std::iota(unplanned_places_.begin(), unplanned_places_.end(), 0);
  for (const int witness : plan.witnesses()) {
    places_.push_back(evidence.PlaceOf(evidence.graph().node(witness).group));
    if (places_.back() >= 0) unplanned_places_[places_.back()] = -1;
  }
  std::erase(unplanned_places_, -1);
}

float Estimator::SquaredDistance(RowIndex row, int place) const {
  const RowIndex member = evidence_.graph().node(evidence_.neighborhoods()[place].node).row;
  for (const RowIndex needed : {row, member}) {
    if (!cache_.contains(needed)) cache_[needed] = sample_.CoordinatesOf(std::span(&needed, 1));
  }
  return (cache_.at(row) - cache_.at(member)).squaredNorm() + 1e-30F;
}

Eigen::ArrayXf Estimator::Prior(RowIndex row) const {
  Eigen::ArrayXf chances = Eigen::ArrayXf::Constant(std::ssize(evidence_.neighborhoods()), 1e-9F);
  // Where the plan cannot say, chances fall steeply with the distance to a neighborhood's first row.
  constexpr float kSteepness = 4;
  const int index = plan_.IndexOf(row);
  if (index < 0) {
    for (int place = 0; place < chances.size(); ++place)
      chances[place] = -kSteepness * std::log(SquaredDistance(row, place));
    return Softmax(chances);
  }
  const Eigen::ArrayXf planned = plan_.outlook().Chances(index);
  for (int i = 0; i < planned.size(); ++i) {
    if (places_[i] >= 0) chances[places_[i]] += planned[i];
  }
  if (!unplanned_places_.empty()) {
    int likeliest = 0;
    const float highest = chances.maxCoeff(&likeliest);
    const float distance = SquaredDistance(row, likeliest);
    for (const int place : unplanned_places_) {
      chances[place] += highest * std::pow(std::min(10.0F, distance / SquaredDistance(row, place)), kSteepness);
    }
  }
  return chances / chances.sum();
}

Eigen::ArrayXf Estimator::Posterior(std::span<const int> nodes, double error_rate) const {
  constexpr std::size_t kRowsThatSuffice = 8;
  Eigen::ArrayXf logs = Eigen::ArrayXf::Zero(std::ssize(evidence_.neighborhoods()));
  for (const int node : nodes.first(std::min(nodes.size(), kRowsThatSuffice))) {
    logs += Prior(evidence_.graph().node(node).row).log();
  }
  for (const auto& [group, net] : evidence_.graph().NetWeights(nodes)) {
    const int place = evidence_.PlaceOf(group);
    if (place >= 0)
      logs[place] += AnswerStrength(error_rate) * static_cast<float>(std::clamp<std::int64_t>(net, -20, 20));
  }
  return Softmax(logs);
}

float Estimator::Trust(int node) const {
  constexpr int kAnswersThatSuffice = 8;
  const AnswerGraph::Node& member = evidence_.graph().node(node);
  float trust = -4.0F * member.skipped;
  for (const AnswerIndex answer :
       std::span(member.answers).first(std::min<int>(member.answers.size(), kAnswersThatSuffice))) {
    if (evidence_.graph().Overruled(answer)) {
      trust -= 2;
    } else if (evidence_.graph().Weight(answer) > 0) {
      trust += 2;
    }
  }
  const Knowledge& known = plan_.known();
  const bool planned = node < std::ssize(known.rows) && known.NeighborhoodOf(node) >= 0;
  return trust + (planned ? std::log(plan_.beliefs().chances()(node, known.NeighborhoodOf(node))) : -3);
}

}  // namespace akin
