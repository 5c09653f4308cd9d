#include "server/engine/questions/decay.h"

#include <algorithm>

#include "server/engine/core/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/engine/questions/decay.cc"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace akin::HWY_NAMESPACE {

void DecayAll(float* values, std::size_t count, float rate, bool rooted) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> tag;
  const auto decay = [&](float* lanes) HWY_ATTR {
    const auto scaled = hn::Mul(hn::LoadU(tag, lanes), hn::Set(tag, rate));
    hn::StoreU(hn::Exp(tag, hn::Neg(hn::Min(rooted ? hn::Sqrt(scaled) : scaled, hn::Set(tag, 20)))), tag, lanes);
  };
  const std::size_t whole = count - (count % hn::Lanes(tag));
  for (std::size_t first = 0; first < whole; first += hn::Lanes(tag)) decay(values + first);
  float rest[hn::MaxLanes(tag)] = {};
  std::copy(values + whole, values + count, rest);
  decay(rest);
  std::copy_n(rest, count - whole, values + whole);
}

}  // namespace akin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace akin {

HWY_EXPORT(DecayAll);

void Decay(std::span<float> distances, float rate, bool rooted) {
  HWY_DYNAMIC_DISPATCH(DecayAll)(distances.data(), distances.size(), rate, rooted);
}

}  // namespace akin
#endif
