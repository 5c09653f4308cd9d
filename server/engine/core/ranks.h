#pragma once

#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/engine/core/matrix.h"
#include "server/engine/core/wire.h"

namespace akin {

// Leaves a method on every rank at the same exchange, once one rank has stopped or failed.
struct RanksStopped : std::runtime_error {
  RanksStopped() : std::runtime_error("Another rank has stopped.") {}
};

// Processes that run one method in step. This is all that the engine knows of MPI.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  // Every rank's bytes, by rank. Throws RanksStopped.
  virtual std::vector<std::string> AllGather(std::string_view bytes) = 0;
};

// Exchanges of values among ranks, which cost nothing where there are none. Every rank makes the same exchanges in the
// same order, never inside a parallel loop, and gets the same outcome.
class Peers {
 public:
  Peers() = default;
  // `ranks` outlives this.
  explicit Peers(Ranks& ranks) : ranks_(&ranks) {}

  bool spread() const { return ranks_ != nullptr; }
  // This rank's part of `count` tasks. Concatenate joins their outcomes in order.
  RowRange PartOf(std::int64_t count) const {
    if (!spread()) return {0, count};
    const std::int64_t first = count * ranks_->rank() / ranks_->size();
    return {first, (count * (ranks_->rank() + 1) / ranks_->size()) - first};
  }

  // Folds the ranks' values in the order of the ranks. `join(left, right)` folds right into left.
  template <typename T, typename Join>
  T Fold(T own, const Join& join) const {
    if (!spread()) return own;
    const std::vector<std::string> all = ranks_->AllGather(wire::Encode(own));
    T folded = wire::Decode<T>(all[0]);
    for (std::size_t rank = 1; rank < all.size(); ++rank) {
      T next = wire::Decode<T>(all[rank]);
      join(folded, next);
    }
    return folded;
  }

  template <typename T>
  T Sum(T own) const {
    return Fold(std::move(own), [](T& left, T& right) { left += right; });
  }

  template <typename T>
  std::vector<T> Concatenate(std::vector<T> own) const {
    return Fold(std::move(own), [](std::vector<T>& left, std::vector<T>& right) {
      left.insert(left.end(), std::make_move_iterator(right.begin()), std::make_move_iterator(right.end()));
    });
  }

  // The first rank's value. For what every rank has worked out alike, but perhaps with other vector instructions.
  template <typename T>
  T Agree(T own) const {
    return Fold(!spread() || ranks_->rank() == 0 ? std::move(own) : T(), [](T& /*left*/, T& /*right*/) {});
  }

 private:
  Ranks* ranks_ = nullptr;
};

}  // namespace akin
