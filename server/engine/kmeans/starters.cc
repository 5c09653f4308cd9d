#include "server/engine/kmeans/starters.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "server/engine/kmeans/seeding.h"

namespace akin {
namespace {

// Members and their values. Each method is one generation of an algorithm, and none loses the best member.
class Population {
 public:
  Population(BatchFunction function, Matrix members, Random& random)
      : function_(function),
        random_(random),
        members_(std::move(members)),
        values_(function(members_)),
        positions_(members_),
        velocities_(Matrix::Zero(size(), members_.cols())),
        failures_(size()) {}

  Eigen::RowVectorXd Best() const { return members_.row(BestIndex()); }

  // Tournaments choose parents, blend crossover mixes them, and a few genes mutate.
  void Genetic() {
    const auto tournament = [&] {
      const RowIndex first = random_.Below(size());
      const RowIndex second = OtherThan(first);
      return members_.row(values_[first] < values_[second] ? first : second);
    };
    Matrix children(size(), members_.cols());
    for (auto child : children.rowwise()) {
      const auto mother = tournament();
      const auto father = tournament();
      const Eigen::RowVectorXd spread = Difference();
      for (RowIndex gene = 0; gene < child.size(); ++gene) {
        child[gene] = std::lerp(mother[gene], father[gene], 0.5 + Signed());
        if (random_.Below(10) == 0) child[gene] += 0.5 * random_.Normal() * spread[gene];
      }
    }
    KeepBestOfBoth(children);
  }

  // With Clerc's constriction. The members are the particles' own best positions.
  void ParticleSwarm() {
    constexpr double kInertia = 0.7298;
    constexpr double kPull = 1.49618;
    const Eigen::RowVectorXd best = Best();
    for (RowIndex i = 0; i < size(); ++i) {
      for (RowIndex j = 0; j < members_.cols(); ++j) {
        const double own = random_.Uniform() * (members_(i, j) - positions_(i, j));
        const double social = random_.Uniform() * (best[j] - positions_(i, j));
        velocities_(i, j) = (kInertia * velocities_(i, j)) + (kPull * (own + social));
      }
    }
    positions_ += velocities_;
    Challenge(positions_, AllIndexes());
  }

  // For continuous domains: each ant samples a Gaussian around a member, the better ones more often.
  void AntColony() {
    constexpr double kLocality = 0.2;
    constexpr double kEvaporation = 0.7;
    const std::vector<RowIndex> ranked = Ranked(values_);
    std::vector<double> pheromone(size());
    for (RowIndex rank = 0; rank < size(); ++rank) {
      pheromone[ranked[rank]] = std::exp(-0.5 * std::pow(rank / (kLocality * size()), 2));
    }
    Matrix ants(size(), members_.cols());
    for (auto ant : ants.rowwise()) {
      ant = members_.row(DrawIndex(pheromone, random_));
      const Eigen::RowVectorXd spread = (members_.rowwise() - ant).cwiseAbs().colwise().sum() / (size() - 1);
      for (RowIndex j = 0; j < ant.size(); ++j) ant[j] += kEvaporation * spread[j] * random_.Normal();
    }
    KeepBestOfBoth(ants);
  }

  // Employed bees search near their own sources, onlookers near the richer ones, and scouts replace exhausted ones.
  void BeeColony() {
    constexpr int kExhausted = 12;
    const auto forage = [&](const std::vector<RowIndex>& sources) {
      Matrix tried = members_(sources, Eigen::all);
      for (RowIndex bee = 0; bee < size(); ++bee) {
        const auto other = members_.row(OtherThan(sources[bee]));
        const RowIndex certain = random_.Below(tried.cols());
        for (RowIndex j = 0; j < tried.cols(); ++j) {
          if (j == certain || random_.Below(3) == 0) tried(bee, j) += Signed() * (tried(bee, j) - other[j]);
        }
      }
      Challenge(tried, sources);
    };
    std::vector<RowIndex> sources = AllIndexes();
    forage(sources);
    std::vector<double> nectar(size());
    for (RowIndex i = 0; i < size(); ++i) nectar[i] = values_.maxCoeff() - values_[i];
    for (RowIndex& source : sources) source = DrawIndex(nectar, random_);
    forage(sources);
    for (RowIndex i = 0; i < size(); ++i) {
      if (failures_[i] < kExhausted || i == BestIndex()) continue;
      members_.row(i) = positions_.row(random_.Below(size())) + (Signed() * Difference());
      values_[i] = function_(members_.row(i))[0];
      failures_[i] = 0;
    }
  }

  // Each cuckoo lays an egg a Levy flight away. Then a quarter of the eggs' parts are found out and built anew.
  void Cuckoo() {
    constexpr double kMantegnaDeviation = 0.6966;  // For the exponent 1.5.
    const Eigen::RowVectorXd best = Best();
    Matrix eggs = members_;
    for (auto egg : eggs.rowwise()) {
      const double length = kMantegnaDeviation * random_.Normal();
      const double flight = length / std::pow(std::abs(random_.Normal()) + 1e-3, 1 / 1.5);
      egg += std::abs(flight) * (best - egg);
    }
    Challenge(eggs, AllIndexes());
    eggs = members_;
    for (auto egg : eggs.rowwise()) {
      const Eigen::RowVectorXd walk = Difference();
      const double share = random_.Uniform();
      for (RowIndex j = 0; j < egg.size(); ++j) egg[j] += random_.Below(4) == 0 ? share * walk[j] : 0;
    }
    Challenge(eggs, AllIndexes());
  }

 private:
  RowIndex size() const { return members_.rows(); }
  RowIndex BestIndex() const { return std::min_element(values_.begin(), values_.end()) - values_.begin(); }
  RowIndex OtherThan(RowIndex member) { return (member + 1 + random_.Below(size() - 1)) % size(); }
  double Signed() { return (2 * random_.Uniform()) - 1; }

  Eigen::RowVectorXd Difference() {
    const RowIndex member = random_.Below(size());
    return members_.row(member) - members_.row(OtherThan(member));
  }

  std::vector<RowIndex> AllIndexes() const {
    std::vector<RowIndex> indexes(size());
    std::iota(indexes.begin(), indexes.end(), 0);
    return indexes;
  }

  static std::vector<RowIndex> Ranked(const Eigen::VectorXd& values) {
    std::vector<RowIndex> ranked(values.size());
    std::iota(ranked.begin(), ranked.end(), 0);
    std::ranges::stable_sort(ranked, {}, [&](RowIndex i) { return values[i]; });
    return ranked;
  }

  // Each challenger replaces its member if it is better.
  void Challenge(const Matrix& challengers, const std::vector<RowIndex>& members) {
    const Eigen::VectorXd values = function_(challengers);
    for (RowIndex i = 0; i < values.size(); ++i) {
      ++failures_[members[i]];
      if (!(values[i] < values_[members[i]])) continue;
      members_.row(members[i]) = challengers.row(i);
      values_[members[i]] = values[i];
      failures_[members[i]] = 0;
    }
  }

  void KeepBestOfBoth(const Matrix& newcomers) {
    Matrix members(2 * size(), members_.cols());
    Eigen::VectorXd values(2 * size());
    members << members_, newcomers;
    values << values_, function_(newcomers);
    std::vector<RowIndex> kept = Ranked(values);
    kept.resize(size());
    members_ = members(kept, Eigen::all);
    values_ = values(kept);
  }

  BatchFunction function_;
  Random& random_;
  Matrix members_;
  Eigen::VectorXd values_;
  Matrix positions_;  // Where the particles are. For the others, where the members began.
  Matrix velocities_;
  std::vector<int> failures_;  // Challenges since a member last improved.
};

}  // namespace

Eigen::RowVectorXd MinimizeByPopulation(Starter starter, BatchFunction function, Matrix population, int generations,
                                        Random& random) {
  Population members(function, std::move(population), random);
  for (int generation = 0; generation < generations; ++generation) {
    switch (starter) {
      case Starter::kRows:
        break;
      case Starter::kGenetic:
        members.Genetic();
        break;
      case Starter::kParticleSwarm:
        members.ParticleSwarm();
        break;
      case Starter::kAntColony:
        members.AntColony();
        break;
      case Starter::kBeeColony:
        members.BeeColony();
        break;
      case Starter::kCuckoo:
        members.Cuckoo();
        break;
    }
  }
  return members.Best();
}

}  // namespace akin
