#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "server/engine/core/random.h"
#include "server/engine/questions/beliefs.h"

namespace akin {

// What a strategy chooses from. It outlives every Outlook made from it.
//
// Rows are named by index into beliefs.rows(): first the `asked()` rows of `known`, then the pool of unasked ones.
struct Situation {
  const Geometry& geometry;
  const Knowledge& known;
  // The default model, which a strategy may use or ignore.
  const Beliefs& beliefs;
  // Keyed by the seed and the number of answers.
  Random random;

  int asked() const { return static_cast<int>(known.rows.size()); }
  int pool_size() const { return static_cast<int>(beliefs.rows().size()) - asked(); }
  // A row for each index, of at most 100 columns.
  FloatMatrix Coordinates() const { return geometry.sample.CoordinatesOf(beliefs.rows()); }
};

// A strategy's view of one situation, which can be played forward with supposed answers. The loop does the rest: it
// asks the chosen row against each neighborhood, likeliest first, and deals with skips, checks and annotators.
class Outlook {
 public:
  virtual ~Outlook() = default;

  // How much each row of the pool is worth asking about: entry i is for index asked() + i. Finite.
  virtual Eigen::VectorXf Scores() const = 0;
  // The chance that the row at any index is in each of the situation's neighborhoods. They sum to 1.
  virtual Eigen::ArrayXf Chances(int index) const = 0;

  // Updates the scores as if the pool row at `index` had been placed. Called for each simulated step, so it should
  // adjust, not refit. The row's own score no longer matters.
  virtual void Suppose(int index, int neighborhood) = 0;
  // False if Suppose ignores the neighborhood, so that one simulation is as good as many.
  virtual bool DependsOnAnswers() const = 0;
  // Share what Suppose does not change.
  virtual std::unique_ptr<Outlook> Clone() const = 0;
};

struct Strategy {
  std::string_view name;
  // Called again after each answer at first, and ever more rarely, on any thread. A function of the situation alone.
  std::unique_ptr<Outlook> (*assess)(const Situation&);
  // As in the literature: a row is asked against every neighborhood until one takes it, and the clusters that the
  // data shows without answers are not asked about. Their typical rows are then neighborhoods without any link.
  bool exhaustive = true;
};

// The default comes first.
std::span<const Strategy> Strategies();

}  // namespace akin
