#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "server/jobs/method.h"
#include "server/jobs/methods/constrained.h"
#include "server/jobs/methods/kmeans.h"

namespace akin {

std::span<const Method> Methods() {
  static const std::vector<Method> methods = {
      {"auto", "The best clustering that Akin can find with no help.", {.takes_weights = true}, RunAuto},
      {"kmeans", "Greedy k-means++, then Lloyd's iterations.", {.takes_weights = true}, RunKMeans},
      {"guided", "The model of campaigns, on given constraints.", {.chooses_clusters = true}, RunGuided},
      {"cop-kmeans", "k-means that keeps every constraint, or names the clash.", {}, RunCopKMeans},
      {"pck-means", "k-means with a penalty for each broken constraint.", {}, RunPckMeans},
      {"mpck-means", "pck-means that also learns a weight for each column.", {}, RunMpckMeans},
  };
  return methods;
}

absl::StatusOr<const Method*> FindMethod(std::string_view name) {
  const std::span<const Method> methods = Methods();
  if (const auto found = std::ranges::find(methods, name, &Method::name); found != methods.end()) return &*found;
  return absl::InvalidArgumentError(fmt::format(R"(There is no method "{:.80}". Choose from: {}.)", name,
                                                fmt::join(methods | std::views::transform(&Method::name), ", ")));
}

}  // namespace akin
