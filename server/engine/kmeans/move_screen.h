#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

// Where the rows are now.
struct Membership {
  std::span<const std::int32_t> labels;
  std::span<const double> row_weights;  // Empty if all are 1.
  std::span<const double> cluster_weights;
};

struct ScreenedMoves {
  struct Move {
    RowIndex row;
    std::int32_t cluster;
  };

  ScreenedMoves& operator+=(const ScreenedMoves& later) {
    moves.insert(moves.end(), later.moves.begin(), later.moves.end());
    objective += later.objective;
    return *this;
  }

  std::vector<Move> moves;  // In row order.
  double objective = 0;     // Before any of them.
};

inline constexpr int kScreenRows = 128;

// Hartigan's test: a row of weight w at squared distance D costs w D N / (N + w) in another cluster of weight N, and
// w D N / (N - w) in its own. Adds the cheapest move of each row in `range` that has a gainful one. `distances` is
// aligned, clusters x kScreenRows, and finite past the range's rows too.
void FindMoves(const float* distances, RowRange range, const Membership& membership, ScreenedMoves& moves);
void FindMoves(const double* distances, RowRange range, const Membership& membership, ScreenedMoves& moves);

}  // namespace akin
