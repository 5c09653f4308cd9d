#include "server/engine/graph/layout.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/random.h"

namespace akin {
namespace {

constexpr int kPushesPerPull = 4;
// Rows at a squared distance s are linked with the probability 1 / (1 + kSharpness s).
constexpr float kSharpness = 1.6F;
// Bounds the push between rows that nearly coincide.
constexpr float kSoftening = 0.06F;
// In the first epochs edges pull harder, which lets the parts of a group find each other before they harden.
constexpr float kEarlyShare = 0.25F;
constexpr float kEarlyAttraction = 3;

struct Epoch {
  float pull;
  float push;
  Random random;
};

template <int Width>
void MoveRows(const SparseRows& graph, const Epoch& epoch, const FloatMatrix& before, RowRange range,
              FloatMatrix& after) {
  using Position = Eigen::Array<float, Width, 1>;
  const auto at = [&](std::uint64_t row) { return Position::Map(before.data() + (row * Width)); };
  const auto rows = static_cast<std::uint64_t>(graph.rows());
  Random random = epoch.random.Fork(range.first);
  for (RowIndex row = range.first; row < range.end(); ++row) {
    Position position = at(row);
    // Systematic sampling: an edge is taken as often as its weight says, for one random number a row.
    auto credit = static_cast<float>(random.Uniform());
    for (auto entry = graph.starts[row]; entry < graph.starts[row + 1]; ++entry) {
      credit += graph.values[entry];
      if (credit < 1) continue;
      credit -= 1;
      const Position toward = at(graph.columns[entry]) - position;
      Position step = toward * std::min(1.0F, epoch.pull / (1 + (kSharpness * toward.square().sum())));
      for (int push = 0; push < kPushesPerPull; ++push) {
        const std::uint64_t other = ((random() >> 32) * rows) >> 32;
        const Position away = position - at(other);
        const float squared = away.square().sum();
        step += away * (epoch.push / ((kSoftening + squared) * (1 + (kSharpness * squared))));
      }
      position += step;
    }
    Position::Map(&after(row, 0)) = position;
  }
}

// `start` at the scale of a finished layout, with a little noise to part equal rows and to fill further dimensions.
FloatMatrix StartingPositions(const ConstRef<float>& start, int dimensions, int width, Random random) {
  constexpr float kSpread = 3;
  const RowIndex given = std::min<RowIndex>(start.cols(), dimensions);
  FloatMatrix positions = FloatMatrix::Zero(start.rows(), width);
  positions.leftCols(given) = start.leftCols(given).rowwise() - start.leftCols(given).colwise().mean();
  if (const float typical = positions.rowwise().norm().mean(); typical > 0) {
    positions = (positions / typical * kSpread).cwiseMin(4 * kSpread).cwiseMax(-4 * kSpread);
  }
  for (auto row : positions.rowwise()) {
    for (float& value : row.head(dimensions)) value += static_cast<float>(0.02 * (random.Uniform() - 0.5));
  }
  return positions;
}

}  // namespace

absl::StatusOr<FloatMatrix> LayOutGraph(const SparseRows& graph, const ConstRef<float>& start,
                                        const LayoutOptions& options, Run& run) {
  if (options.dimensions < 1 || options.dimensions > kLayoutDimensions) {
    return absl::InvalidArgumentError("A layout has from 1 to 8 dimensions.");
  }
  const Random random(options.seed);
  const bool flat = options.dimensions <= 2;
  FloatMatrix positions = StartingPositions(start, options.dimensions, flat ? 2 : kLayoutDimensions, random);
  FloatMatrix next(positions.rows(), positions.cols());
  for (int done = 0; done < options.epochs; ++done) {
    RETURN_IF_ERROR(run.Checkpoint("Laying out the graph", done, options.epochs));
    const float progress = static_cast<float>(done) / static_cast<float>(options.epochs);
    const float rate = 0.5F * (1 - progress);
    const float attraction = std::max(options.attraction, progress < kEarlyShare ? kEarlyAttraction : 0);
    // The pull stays below 1, past which a row would overshoot its neighbor: more attraction is less push.
    const Epoch epoch{.pull = rate * kSharpness, .push = 0.6F * rate / attraction, .random = random.Fork(done)};
    ForEachBlock(graph.rows(), [&](RowRange range) {
      (flat ? MoveRows<2> : MoveRows<kLayoutDimensions>)(graph, epoch, positions, range, next);
    });
    std::swap(positions, next);
  }
  return FloatMatrix(positions.leftCols(options.dimensions));
}

}  // namespace akin
