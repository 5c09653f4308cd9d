#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "server/engine/core/matrix.h"

namespace akin {

// SplitMix64, with distributions that are the same under every standard library. Parallel code forks one
// generator for each block or row, never one for each thread.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed) : state_(Mix(seed)) {}

  // An independent generator that depends only on this one's state and on `key`.
  Random Fork(std::uint64_t key) const { return Random(state_ ^ Mix(key + kIncrement)); }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() { return Mix(state_ += kIncrement); }

  // In [0, 1).
  double Uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }
  // In [0, bound).
  std::int64_t Below(std::int64_t bound) { return static_cast<std::int64_t>((*this)() % bound); }
  double Normal();
  // min(count, rows) different row numbers below `rows`, ascending.
  std::vector<RowIndex> Sample(RowIndex rows, RowIndex count);

 private:
  static constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15;

  static std::uint64_t Mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace akin
