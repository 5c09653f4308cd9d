#include "server/campaigns/progress_curve.h"

#include <algorithm>
#include <ranges>

namespace akin {

void ExtendCurve(v1::Campaign& campaign) {
  constexpr int kMaxPoints = 100;
  auto& curve = *campaign.mutable_curve();
  while (!curve.empty() && curve.rbegin()->answer_count() >= campaign.progress().answer_count()) curve.RemoveLast();
  *curve.Add() = campaign.progress();
  if (curve.size() <= kMaxPoints) return;
  const auto gap_without = [&](int point) { return curve[point + 1].answer_count() - curve[point - 1].answer_count(); };
  curve.DeleteSubrange(std::ranges::min(std::views::iota(1, curve.size() - 1), {}, gap_without), 1);
}

}  // namespace akin
