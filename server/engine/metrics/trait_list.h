#pragma once

#include <vector>

#include "server/engine/metrics/description.h"

namespace akin {

// The correlation, over `all` rows, of a value with being among the `inside` rows of a cluster.
double Correlation(double cluster_mean, double overall_mean, double deviation, double inside, double all);

// Keeps the strongest of the traits that are offered for one cluster.
class TraitList {
 public:
  explicit TraitList(int most) : most_(most) {}

  // Whether a trait of this strength would be kept, to be asked before its names are built.
  bool Wants(double strength) const;
  void Add(Trait trait);
  // Strongest first, with their phrases.
  std::vector<Trait> Finish() &&;

 private:
  int most_;
  std::vector<Trait> traits_;
};

}  // namespace akin
