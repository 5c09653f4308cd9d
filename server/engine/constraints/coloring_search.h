#pragma once

#include <cstdint>

#include "server/engine/constraints/coloring.h"

// The two searches behind ColorGraph. The first is quick to find a coloring, and the second can show that none exists.
namespace akin {

// The steps that a search has left.
class Effort {
 public:
  Effort(std::int64_t steps, const Run& run) : left_(steps), run_(run) {}

  // False once the steps are used up or the run is stopped.
  bool Spend(std::int64_t steps) {
    constexpr int kCallsBetweenChecks = 1024;
    left_ -= steps;
    return left_ >= 0 && (++calls_ % kCallsBetweenChecks != 0 || !run_.stopped());
  }
  std::int64_t left() const { return left_; }

 private:
  std::int64_t left_;
  std::int64_t calls_ = 0;
  const Run& run_;
};

// Starts from the cheapest colors, and recolors random vertices that share their color with a neighbor.
Coloring ColorByRepair(const Adjacency& graph, const Matrix& costs, Random random, Effort& effort);

// Exhaustive: colors the vertex with the fewest colors left first (DSATUR), and at a dead end jumps back to the
// latest vertex that caused it.
Coloring ColorByBackjumping(const Adjacency& graph, const Matrix& costs, Effort& effort);

}  // namespace akin
