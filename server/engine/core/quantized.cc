#include "server/engine/core/quantized.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <utility>

#include "server/engine/core/highway_targets.h"

#define HWY_WANT_AVX3_DL  // Has one instruction for AddPairProducts.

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
#if HWY_TARGET == HWY_AVX3_DL
    // This target is chosen only where the processor has AVX-512 VNNI, but Highway 1.0.3 does not enable its intrinsic.
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(left.raw), "v"(right.raw));
    return sum;
#elif HWY_TARGET == HWY_SCALAR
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

// Scores a strip of rows at a time against all centers. A score is a lower bound on the squared distance less the
// row's own squared length. The true value lies at most 2 x the row's doubt x the center's length above it.
class Screen {
 public:
  Screen(const QuantizedRows& rows, RowRange range, const QuantizedCenters& centers)
      : rows_(rows), range_(range), centers_(centers), count_(centers.values.rows()), scores_(count_ * kStrip) {}

  void Nearest(NearestOutput<float> out) {
    const Tag<float> tag;
    ForEachVector([&](RowIndex first, int half) HWY_ATTR {
      const Vector<float> limit =
          hn::MulAdd(hn::Load(tag, doubts_ + half), hn::Set(tag, 2 * centers_.longest), Lowest(half).second);
      Recheck(first, half, Present(first), limit, {out.center + first, out.distance + first, out.second + first});
    });
  }

  void Assign(std::int32_t* labels, Bracket* brackets) {
    const Tag<float> tag;
    ForEachVector([&](RowIndex first, int half) HWY_ATTR {
      const LowestTwo<float> found = Lowest(half);
      found.StoreIndexes(labels + first);
      const Vector<float> length = hn::GatherIndex(tag, centers_.lengths.data(), found.index);
      const Vector<float> high = hn::MulAdd(hn::Load(tag, doubts_ + half), hn::Add(length, length), found.lowest);
      const auto open = hn::And(hn::Le(found.second, high), Present(first));
      float values[3][kWidth];
      if (!hn::AllFalse(tag, open)) Recheck(first, half, open, high, {labels + first, values[0], values[1]});
      if (brackets == nullptr) return;
      hn::StoreU(found.lowest, tag, values[0]);
      hn::StoreU(high, tag, values[1]);
      hn::StoreU(hn::IfThenElse(open, found.lowest, found.second), tag, values[2]);
      for (int lane = 0; lane < kWidth; ++lane) {
        const double own = squares_[half + lane];  // Its own error is the same for every center.
        brackets[first + lane] = {own + values[0][lane], own + values[1][lane], own + values[2][lane]};
      }
    });
  }

  void RoughDistances(MutableRef<float>& out) {
    const Tag<float> tag;
    ForEachVector([&](RowIndex first, int half) HWY_ATTR {
      const Vector<float> own = hn::Load(tag, squares_ + half);
      const Vector<float> own_doubt = hn::Mul(own, hn::Set(tag, 2e-6F));
      const auto present = Present(first);
      for (RowIndex center = 0; center < count_; ++center) {
        const Vector<float> doubt = hn::Mul(hn::Load(tag, doubts_ + half), hn::Set(tag, centers_.lengths[center]));
        const Vector<float> distance = hn::Add(own, hn::Add(Scores(center, half), doubt));
        float* const target = &out(center, first);
        if (first + kWidth <= range_.count) {
          hn::StoreU(distance, tag, target);
        } else {
          float partial[kWidth];
          hn::StoreU(distance, tag, partial);
          std::copy_n(partial, range_.count - first, target);
        }
        const auto rough = hn::Le(distance, hn::Mul(hn::Add(doubt, own_doubt), hn::Set(tag, 101)));
        for (unsigned lanes = Bits(hn::And(present, rough)); lanes != 0; lanes &= lanes - 1) {
          target[std::countr_zero(lanes)] = Exact(first + std::countr_zero(lanes), center);
        }
      }
    });
  }

 private:
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  // Calls body(first row, its place in the strip) for each vector of rows, once its scores are ready.
  template <typename Body>
  HWY_INLINE void ForEachVector(const Body& body) {
    for (RowIndex first = 0; first < range_.count; first += kWidth) {
      if (first % kStrip == 0) Score(first);
      body(first, static_cast<int>(first % kStrip));
    }
  }

  HWY_INLINE LowestTwo<float> Lowest(int half) const {
    LowestTwo<float> found;
    for (RowIndex center = 0; center < count_; ++center) found.Offer(center, Scores(center, half));
    return found;
  }

  static HWY_INLINE unsigned Bits(hn::Mask<Tag<float>> mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(Tag<float>(), mask, bytes);
    return bytes[0] | (bytes[1] << 8);
  }

  HWY_INLINE hn::Mask<Tag<float>> Present(RowIndex first) const {
    return hn::FirstN(Tag<float>(), std::clamp<RowIndex>(range_.count - first, 0, kWidth));
  }

  HWY_INLINE Vector<float> Scores(RowIndex center, int half) const {
    return hn::Load(Tag<float>(), scores_.data() + (center * kStrip) + half);
  }

  HWY_INLINE float Exact(RowIndex row, RowIndex center) const {
    return PairDistance(rows_.Row(range_.first + row), centers_.values.row(center).data(), rows_.columns());
  }

  HWY_NOINLINE void Score(RowIndex done) {
    const Tag<float> tag;
    const RowIndex first = range_.first + done;
    HWY_ALIGN float steps[kStrip] = {};
    for (RowIndex lane = 0; lane < std::min<RowIndex>(kStrip, range_.count - done); ++lane) {
      const Rounding& row = rows_.rounding(first + lane);
      steps[lane] = -2 * row.step;
      squares_[lane] = row.length * row.length;
      doubts_[lane] =
          (2 * (row.error + ((row.length + row.error) * centers_.relative_error))) + (4e-6F * centers_.longest);
    }
    // The next tile is fetched a little after each center, so that the memory works while the processor does.
    const TileView<std::int32_t> pairs = rows_.pairs();
    const RowIndex next_tile = PaddedToTiles(first + 1);
    const std::int32_t* ahead = pairs.values + (next_tile * pairs.columns);
    const std::int32_t* const ahead_end = next_tile < pairs.rows ? ahead + (kTileRows * pairs.columns) : ahead;
    const RowIndex lines = (2 * pairs.columns / count_) + 1;
    float* const scores = scores_.data();
    Sweep(StripAt(pairs, first), pairs.columns, OthersOf<std::int32_t>(centers_.pairs), AddPairProducts(),
          [&](RowIndex center, Vector<std::int32_t> low, Vector<std::int32_t> high) HWY_ATTR {
            const Vector<float> step = hn::Set(tag, centers_.steps[center]);
            const Vector<float> length = hn::Set(tag, centers_.lengths[center]);
            const auto store = [&](Vector<std::int32_t> dot, int lane) HWY_ATTR {
              const Vector<float> scaled = hn::Mul(hn::ConvertTo(tag, dot), hn::Load(tag, steps + lane));
              const Vector<float> own = hn::Mul(length, hn::Sub(length, hn::Load(tag, doubts_ + lane)));
              hn::Store(hn::MulAdd(scaled, step, own), tag, scores + (center * kStrip) + lane);
            };
            store(low, 0);
            store(high, kWidth);
            for (RowIndex i = 0; i < lines && ahead < ahead_end; ++i, ahead += 16) __builtin_prefetch(ahead, 0, 2);
          });
  }

  // For each open lane, the two nearest of the centers that score at most its limit.
  HWY_INLINE void Recheck(RowIndex first, int half, hn::Mask<Tag<float>> open, Vector<float> limits,
                          NearestOutput<float> out) const {
    std::fill_n(out.distance, kWidth, kInfinity);
    std::fill_n(out.second, kWidth, kInfinity);
    for (RowIndex center = 0; center < count_; ++center) {
      for (unsigned lanes = Bits(hn::And(open, hn::Le(Scores(center, half), limits))); lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        const float exact = Exact(first + lane, center);
        if (exact < out.distance[lane]) out.center[lane] = static_cast<std::int32_t>(center);
        out.second[lane] = std::min(out.second[lane], std::max(out.distance[lane], exact));
        out.distance[lane] = std::min(out.distance[lane], exact);
      }
    }
  }

  // Of the strip's rows.
  HWY_ALIGN float doubts_[kStrip] = {};
  HWY_ALIGN float squares_[kStrip] = {};
  const QuantizedRows& rows_;
  RowRange range_;
  const QuantizedCenters& centers_;
  RowIndex count_;
  Buffer<float> scores_;  // Centers x the strip's rows.
};

void ScreenNearest(const QuantizedRows& rows, RowRange range, const QuantizedCenters& centers,
                   NearestOutput<float> out) {
  Screen(rows, range, centers).Nearest(out);
}

void ScreenLabels(const QuantizedRows& rows, RowRange range, const QuantizedCenters& centers, std::int32_t* labels,
                  Bracket* brackets) {
  Screen(rows, range, centers).Assign(labels, brackets);
}

void ScreenDistances(const QuantizedRows& rows, RowRange range, const QuantizedCenters& centers,
                     MutableRef<float>& out) {
  Screen(rows, range, centers).RoughDistances(out);
}

}  // namespace akin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace akin {
namespace {

HWY_EXPORT(RoundRows);
HWY_EXPORT(ScreenNearest);
HWY_EXPORT(ScreenLabels);
HWY_EXPORT(ScreenDistances);

}  // namespace

QuantizedCenters::QuantizedCenters(FloatMatrix centers, const Eigen::RowVectorXf& origin) : values(std::move(centers)) {
  std::vector<Rounding> roundings(values.rows());
  HWY_DYNAMIC_DISPATCH(RoundRows)(values, origin.data(), pairs, roundings.data());
  for (const Rounding& rounding : roundings) {
    steps.push_back(rounding.step);
    lengths.push_back(rounding.length);
    longest = std::max(longest, rounding.length);
    if (rounding.length > 0) relative_error = std::max(relative_error, rounding.error / rounding.length);
  }
}

QuantizedRows::QuantizedRows(RowIndex rows, Eigen::RowVectorXf origin)
    : origin_(std::move(origin)),
      copies_(rows * columns()),
      tile_rows_(PaddedToTiles(rows) / kTileRows),
      pairs_(rows, (columns() + 1) / 2),
      roundings_(rows) {}

void QuantizedRows::Fill(RowIndex first, FloatMatrixView rows, bool lasting) {
  RowMatrix<std::int32_t> pairs;
  ForEachPart({first, rows.rows()}, kTileRows, [&](RowRange part) {
    const auto tile = rows.middleRows(part.first - first, part.count);
    float* const copy = copies_.data() + (part.first * columns());
    if (!lasting) std::copy_n(tile.data(), tile.size(), copy);
    tile_rows_[part.first / kTileRows] = lasting ? tile.data() : copy;
    HWY_DYNAMIC_DISPATCH(RoundRows)(tile, origin_.data(), pairs, &roundings_[part.first]);
    pairs_.Fill(part.first, pairs);
  });
}

void QuantizedRows::Nearest(RowRange range, const QuantizedCenters& centers, NearestOutput<float> out) const {
  HWY_DYNAMIC_DISPATCH(ScreenNearest)(*this, range, centers, out);
}

void QuantizedRows::Assign(RowRange range, const QuantizedCenters& centers, std::int32_t* labels,
                           Bracket* brackets) const {
  HWY_DYNAMIC_DISPATCH(ScreenLabels)(*this, range, centers, labels, brackets);
}

void QuantizedRows::RoughDistances(RowRange range, const QuantizedCenters& centers, MutableRef<float> out) const {
  HWY_DYNAMIC_DISPATCH(ScreenDistances)(*this, range, centers, out);
}

}  // namespace akin
#endif
