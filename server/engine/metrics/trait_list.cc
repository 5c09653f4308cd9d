#include "server/engine/metrics/trait_list.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace akin {
namespace {

// A trait this many times weaker than a cluster's strongest is not worth reading.
constexpr double kWeakestRatio = 5;

// With the digits that it takes to tell the two values apart, and at least three.
std::string FormatNumber(double value, double difference) {
  const int magnitude = value == 0 ? 0 : static_cast<int>(std::floor(std::log10(std::abs(value))));
  const int to_tell_apart = magnitude - static_cast<int>(std::floor(std::log10(std::abs(difference)))) + 2;
  constexpr int kMostWholeDigits = 12;
  const int whole_digits = magnitude < kMostWholeDigits ? magnitude + 1 : 0;
  return fmt::format("{:.{}g}", value, std::min(std::max({3, to_tell_apart, whole_digits}), 17));
}

std::string FormatDate(double seconds, double difference) {
  constexpr double kTwoDays = 2 * 24 * 3600;
  return absl::FormatTime(std::abs(difference) < kTwoDays ? "%Y-%m-%d %H:%M:%S" : "%Y-%m-%d",
                          absl::UnixEpoch() + absl::Seconds(seconds), absl::UTCTimeZone());
}

std::string FormatShare(double share) {
  return share < 0.01 ? fmt::format("{:.1g}%", 100 * share) : fmt::format("{:.0f}%", 100 * share);
}

std::string Phrase(const Trait& trait) {
  const double difference = trait.value - trait.overall;
  if (trait.kind == Trait::Kind::kNumber) {
    return fmt::format("{} {} ({} vs {})", difference > 0 ? "high" : "low", trait.column,
                       FormatNumber(trait.value, difference), FormatNumber(trait.overall, difference));
  }
  if (trait.kind == Trait::Kind::kDate) {
    return fmt::format("{} {} ({} vs {})", difference > 0 ? "late" : "early", trait.column,
                       FormatDate(trait.value, difference), FormatDate(trait.overall, difference));
  }
  const std::string subject =
      trait.kind == Trait::Kind::kWord ? "\"" + trait.term + "\"" : trait.column + " = " + trait.term;
  return fmt::format("{} ({} vs {})", subject, FormatShare(trait.value), FormatShare(trait.overall));
}

}  // namespace

double Correlation(double cluster_mean, double overall_mean, double deviation, double inside, double all) {
  if (!(deviation > 0) || inside == 0 || inside >= all) return 0;
  return std::clamp((cluster_mean - overall_mean) / deviation * std::sqrt(inside / (all - inside)), -1.0, 1.0);
}

bool TraitList::Wants(double strength) const {
  constexpr double kRoundingNoise = 1e-6;
  if (!(std::abs(strength) > kRoundingNoise) || most_ < 1) return false;
  return std::ssize(traits_) < most_ || std::abs(strength) > std::abs(traits_.back().strength);
}

void TraitList::Add(Trait trait) {
  const auto place = std::ranges::find_if(
      traits_, [&](const Trait& kept) { return std::abs(kept.strength) < std::abs(trait.strength); });
  traits_.insert(place, std::move(trait));
  if (std::ssize(traits_) > most_) traits_.pop_back();
}

std::vector<Trait> TraitList::Finish() && {
  while (!traits_.empty() && kWeakestRatio * std::abs(traits_.back().strength) < std::abs(traits_.front().strength)) {
    traits_.pop_back();
  }
  for (Trait& trait : traits_) trait.phrase = Phrase(trait);
  return std::move(traits_);
}

}  // namespace akin
