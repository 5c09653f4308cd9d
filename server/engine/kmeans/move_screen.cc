#include "server/engine/kmeans/move_screen.h"

#include <algorithm>
#include <limits>

#include "server/engine/core/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/engine/kmeans/move_screen.cc"
#include <hwy/foreach_target.h>

#include "server/engine/core/tile_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace akin::HWY_NAMESPACE {

template <typename T>
void AddMoves(const T* distances, RowRange range, const Membership& membership, ScreenedMoves& moves) {
  const Tag<T> tag;
  HWY_ALIGN T weights[kScreenRows] = {};
  HWY_ALIGN T labels[kScreenRows] = {};
  for (RowIndex i = 0; i < range.count; ++i) {
    weights[i] = membership.row_weights.empty() ? 1 : static_cast<T>(membership.row_weights[range.first + i]);
    labels[i] = static_cast<T>(membership.labels[range.first + i]);
  }
  Vector<T> objective = hn::Zero(tag);
  for (RowIndex first = 0; first < range.count; first += kLanes<T>) {
    const Vector<T> weight = hn::Load(tag, weights + first);
    const Vector<T> label = hn::Load(tag, labels + first);
    Vector<T> own_distance = hn::Zero(tag);
    Vector<T> number = own_distance;
    LowestTwo<T> cheapest;
    for (RowIndex cluster = 0; cluster < std::ssize(membership.cluster_weights); ++cluster) {
      const Vector<T> distance = hn::Load(tag, distances + (cluster * kScreenRows) + first);
      const Vector<T> total = hn::Set(tag, static_cast<T>(membership.cluster_weights[cluster]));
      const auto own = hn::Eq(label, number);
      const Vector<T> changed = hn::IfThenElse(own, hn::Sub(total, weight), hn::Add(total, weight));
      cheapest.Offer(cluster, hn::Mul(distance, hn::Div(total, changed)));
      own_distance = hn::IfThenElse(own, distance, own_distance);
      number = hn::Add(number, hn::Set(tag, 1));
    }
    objective = hn::MulAdd(own_distance, weight, objective);
    if (hn::AllTrue(tag, hn::Eq(hn::ConvertTo(tag, cheapest.index), label))) continue;
    std::int32_t targets[kLanes<T>];
    cheapest.StoreIndexes(targets);
    for (RowIndex i = first; i < std::min(first + kLanes<T>, range.count); ++i) {
      const std::int32_t target = targets[i - first];
      if (target != membership.labels[range.first + i]) moves.moves.push_back({range.first + i, target});
    }
  }
  moves.objective += hn::GetLane(hn::SumOfLanes(tag, objective));
}

// Highway dispatches plain functions only.
void FloatMoves(const float* distances, RowRange range, const Membership& membership, ScreenedMoves& moves) {
  AddMoves(distances, range, membership, moves);
}
void DoubleMoves(const double* distances, RowRange range, const Membership& membership, ScreenedMoves& moves) {
  AddMoves(distances, range, membership, moves);
}

}  // namespace akin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace akin {
namespace {

HWY_EXPORT(FloatMoves);
HWY_EXPORT(DoubleMoves);

}  // namespace

void FindMoves(const float* distances, RowRange range, const Membership& membership, ScreenedMoves& moves) {
  HWY_DYNAMIC_DISPATCH(FloatMoves)(distances, range, membership, moves);
}

void FindMoves(const double* distances, RowRange range, const Membership& membership, ScreenedMoves& moves) {
  HWY_DYNAMIC_DISPATCH(DoubleMoves)(distances, range, membership, moves);
}

}  // namespace akin
#endif
