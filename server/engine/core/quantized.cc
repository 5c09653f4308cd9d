#include "server/engine/core/quantized.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <utility>

#include "server/engine/core/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/engine/core/quantized.cc"
#include <hwy/foreach_target.h>

#include "server/engine/core/tile_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace akin::HWY_NAMESPACE {

constexpr int kWidth = kLanes<float>;
constexpr int kStrip = kStripRows<float>;

struct AddPairProducts {
  HWY_INLINE Vector<std::int32_t> operator()(Vector<std::int32_t> left, Vector<std::int32_t> right,
                                             Vector<std::int32_t> sum) const {
#if HWY_TARGET == HWY_SCALAR
    sum = hn::Add(sum, hn::Mul(hn::ShiftRight<16>(left), hn::ShiftRight<16>(right)));
    return hn::Add(sum,
                   hn::Mul(hn::ShiftRight<16>(hn::ShiftLeft<16>(left)), hn::ShiftRight<16>(hn::ShiftLeft<16>(right))));
#else
    const Tag<std::int32_t> tag;
    const Tag<std::int16_t> halves;
    Vector<std::int32_t> rest = hn::Zero(tag);
    const auto products =
        hn::ReorderWidenMulAccumulate(tag, hn::BitCast(halves, left), hn::BitCast(halves, right), hn::Zero(tag), rest);
    return hn::Add(sum, hn::RearrangeToOddPlusEven(products, rest));
#endif
  }
};

// `shifted` is padded with zeros to whole strips, and `integers` is as long.
HWY_INLINE Rounding RoundRow(std::span<const float> shifted, std::int16_t* integers) {
  const Tag<float> tag;
  Vector<float> squares = hn::Zero(tag);
  Vector<float> largest = squares;
  for (std::size_t i = 0; i < shifted.size(); i += kWidth) {
    const Vector<float> values = hn::LoadU(tag, &shifted[i]);
    squares = hn::MulAdd(values, values, squares);
    largest = hn::Max(largest, hn::Abs(values));
  }
  const float length = std::sqrt(hn::GetLane(hn::SumOfLanes(tag, squares)));
  // Each integer fits 16 bits, and by Cauchy-Schwarz the dot product of two rows fits 32.
  const float longest = 46000 - (std::sqrt(static_cast<float>(shifted.size())) / 2);
  const float step = std::max({length / longest, hn::GetLane(hn::MaxOfLanes(tag, largest)) / 32700, 1e-30F});
  squares = hn::Zero(tag);
  for (std::size_t i = 0; i < shifted.size(); i += kWidth) {
    const Vector<float> scaled = hn::Mul(hn::LoadU(tag, &shifted[i]), hn::Set(tag, 1 / step));
    const auto rounded = hn::NearestInt(scaled);
    squares = AddSquaredDifference()(scaled, hn::ConvertTo(tag, rounded), squares);
    const hn::Rebind<std::int16_t, Tag<float>> narrow;
    hn::StoreU(hn::DemoteTo(narrow, rounded), narrow, integers + i);
  }
  // The second term covers the rounding of the float operations, here and in Score.
  return {step, length, (step * std::sqrt(hn::GetLane(hn::SumOfLanes(tag, squares)))) + (2e-6F * length)};
}

void RoundRows(const ConstRef<float>& rows, const float* origin, RowMatrix<std::int32_t>& pairs, Rounding* roundings) {
  const Tag<float> tag;
  const RowIndex columns = rows.cols();
  std::vector<float> shifted(PaddedToTiles(columns));
  std::vector<std::int16_t> integers(shifted.size());
  pairs.resize(rows.rows(), (columns + 1) / 2);
  for (RowIndex row = 0; row < rows.rows(); ++row) {
    const float* values = rows.data() + (row * rows.outerStride());
    RowIndex i = 0;
    for (; i + kWidth <= columns; i += kWidth) {
      hn::StoreU(hn::Sub(hn::LoadU(tag, values + i), hn::LoadU(tag, origin + i)), tag, &shifted[i]);
    }
    for (; i < columns; ++i) shifted[i] = values[i] - origin[i];
    roundings[row] = RoundRow(shifted, integers.data());
    std::memcpy(&pairs(row, 0), integers.data(), pairs.cols() * sizeof(std::int32_t));
  }
}

// Scores a strip of rows against all centers. A score is the squared distance less the row's own squared length.
class Screen {
 public:
  Screen(FloatMatrixView values, TileView<std::int32_t> pairs, const Rounding* roundings,
         const QuantizedCenters& centers)
      : values_(values),
        pairs_(pairs),
        roundings_(roundings),
        centers_(centers),
        count_(centers.values.rows()),
        scores_(count_ * kStrip) {
    for (const Rounding& center : centers.roundings) {
      worst_.length = std::max(worst_.length, center.length);
      worst_.error = std::max(worst_.error, center.error);
    }
  }

  void Nearest(NearestOutput<float> out) {
    for (RowIndex first = 0; first < pairs_.rows; first += kStrip) {
      Score(first);
      for (RowIndex row = first; row < std::min(first + kStrip, pairs_.rows); ++row) {
        const RowIndex lane = row - first;
        const float doubt = 2 * Doubt(roundings_[row], worst_);
        out.center[row] = nearest_[lane];
        if (out.distance != nullptr) {
          Recheck(row, second_[lane] + doubt, out.center[row], out.distance[row], out.second[row]);
        } else if (second_[lane] <= lowest_[lane] + doubt) {
          float distance = 0;
          float second = 0;
          Recheck(row, lowest_[lane] + doubt, out.center[row], distance, second);
        }
      }
    }
  }

  void RoughDistances(MutableRef<float>& out) {
    for (RowIndex first = 0; first < pairs_.rows; first += kStrip) {
      Score(first);
      for (RowIndex row = first; row < std::min(first + kStrip, pairs_.rows); ++row) {
        const float own = roundings_[row].length * roundings_[row].length;
        const float trusted = 100 * (Doubt(roundings_[row], worst_) + (2e-6F * own));
        for (RowIndex center = 0; center < count_; ++center) {
          const float distance = own + scores_.data()[(center * kStrip) + row - first];
          out(center, row) = distance > trusted ? distance : Exact(row, center);
        }
      }
    }
  }

 private:
  // How far a score can be off.
  static HWY_INLINE float Doubt(const Rounding& row, const Rounding& center) {
    return (2 * ((row.error * center.length) + ((row.length + row.error) * center.error))) +
           (4e-6F * center.length * center.length);
  }

  HWY_INLINE float Exact(RowIndex row, RowIndex center) const {
    const int columns = static_cast<int>(values_.cols());
    return PairDistance(values_.data() + (row * columns), centers_.values.data() + (center * columns), columns);
  }

  HWY_NOINLINE void Score(RowIndex first) {
    const Tag<float> tag;
    HWY_ALIGN float steps[kStrip] = {};
    for (RowIndex lane = 0; lane < std::min<RowIndex>(kStrip, pairs_.rows - first); ++lane) {
      steps[lane] = -2 * roundings_[first + lane].step;
    }
    float* const scores = scores_.data();
    const Rounding* const centers = centers_.roundings.data();
    Sweep(StripAt(pairs_, first), pairs_.columns, OthersOf<std::int32_t>(centers_.pairs), AddPairProducts(),
          [&](RowIndex center, Vector<std::int32_t> low, Vector<std::int32_t> high) HWY_ATTR {
            const Vector<float> step = hn::Set(tag, centers[center].step);
            const Vector<float> own = hn::Set(tag, centers[center].length * centers[center].length);
            const auto store = [&](Vector<std::int32_t> dot, int lane) HWY_ATTR {
              const Vector<float> scaled = hn::Mul(hn::ConvertTo(tag, dot), hn::Load(tag, steps + lane));
              hn::Store(hn::MulAdd(scaled, step, own), tag, scores + (center * kStrip) + lane);
            };
            store(low, 0);
            store(high, kWidth);
          });
    LowestTwo<float> found[2];
    for (RowIndex center = 0; center < count_; ++center) {
      found[0].Offer(center, hn::Load(tag, scores + (center * kStrip)));
      found[1].Offer(center, hn::Load(tag, scores + (center * kStrip) + kWidth));
    }
    HWY_UNROLL(2)
    for (int half = 0; half < 2; ++half) {
      found[half].StoreIndexes(nearest_ + (half * kWidth));
      hn::StoreU(found[half].lowest, tag, lowest_ + (half * kWidth));
      hn::StoreU(found[half].second, tag, second_ + (half * kWidth));
    }
  }

  // The two nearest of the centers that score at most `limit`.
  void Recheck(RowIndex row, float limit, std::int32_t& nearest, float& distance, float& second) const {
    distance = second = std::numeric_limits<float>::infinity();
    const float* const scores = scores_.data() + (row % kStrip);
    HWY_UNROLL(4)
    for (RowIndex center = 0; center < count_; ++center) {
      if (HWY_LIKELY(scores[center * kStrip] > limit)) continue;
      const float exact = Exact(row, center);
      if (exact < distance) nearest = static_cast<std::int32_t>(center);
      second = std::min(second, std::max(distance, exact));
      distance = std::min(distance, exact);
    }
  }

  FloatMatrixView values_;
  TileView<std::int32_t> pairs_;
  const Rounding* roundings_;
  const QuantizedCenters& centers_;
  RowIndex count_;
  Rounding worst_;
  Buffer<float> scores_;  // Centers x the strip's rows.
  std::int32_t nearest_[kStrip] = {};
  float lowest_[kStrip] = {};
  float second_[kStrip] = {};
};

void ScreenNearest(FloatMatrixView values, TileView<std::int32_t> pairs, const Rounding* roundings,
                   const QuantizedCenters& centers, NearestOutput<float> out) {
  Screen(values, pairs, roundings, centers).Nearest(out);
}

void ScreenDistances(FloatMatrixView values, TileView<std::int32_t> pairs, const Rounding* roundings,
                     const QuantizedCenters& centers, MutableRef<float>& out) {
  Screen(values, pairs, roundings, centers).RoughDistances(out);
}

}  // namespace akin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace akin {
namespace {

HWY_EXPORT(RoundRows);
HWY_EXPORT(ScreenNearest);
HWY_EXPORT(ScreenDistances);

FloatMatrixView SliceRows(FloatMatrixView rows, RowRange range) {
  return {rows.data() + (range.first * rows.cols()), range.count, rows.cols()};
}

}  // namespace

QuantizedCenters::QuantizedCenters(FloatMatrix centers, const Eigen::RowVectorXf& origin)
    : values(std::move(centers)), roundings(values.rows()) {
  HWY_DYNAMIC_DISPATCH(RoundRows)(values, origin.data(), pairs, roundings.data());
}

QuantizedRows::QuantizedRows(RowIndex rows, Eigen::RowVectorXf origin)
    : origin_(std::move(origin)),
      values_(rows * origin_.size()),
      pairs_(rows, static_cast<int>((origin_.size() + 1) / 2)),
      roundings_(rows) {}

void QuantizedRows::Fill(RowIndex first, const ConstRef<float>& rows) {
  RowMatrix<std::int32_t> pairs;
  for (RowIndex done = 0; done < rows.rows(); done += kTileRows) {
    const auto tile = rows.middleRows(done, std::min<RowIndex>(kTileRows, rows.rows() - done));
    Eigen::Map<FloatMatrix>(values_.data() + ((first + done) * tile.cols()), tile.rows(), tile.cols()) = tile;
    HWY_DYNAMIC_DISPATCH(RoundRows)(tile, origin_.data(), pairs, &roundings_[first + done]);
    pairs_.Fill(first + done, pairs);
  }
}

void QuantizedRows::Nearest(RowRange range, const QuantizedCenters& centers, NearestOutput<float> out) const {
  HWY_DYNAMIC_DISPATCH(ScreenNearest)
  (SliceRows(values(), range), pairs_.view().Slice(range), roundings_.data() + range.first, centers, out);
}

void QuantizedRows::RoughDistances(RowRange range, const QuantizedCenters& centers, MutableRef<float> out) const {
  HWY_DYNAMIC_DISPATCH(ScreenDistances)
  (SliceRows(values(), range), pairs_.view().Slice(range), roundings_.data() + range.first, centers, out);
}

}  // namespace akin
#endif
