#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "server/jobs/method.h"
#include "server/jobs/methods/automatic.h"
#include "server/jobs/methods/constrained.h"
#include "server/jobs/methods/deep.h"
#include "server/jobs/methods/graphs.h"
#include "server/jobs/methods/hubs.h"
#include "server/jobs/methods/kmeans.h"
#include "server/jobs/methods/subspace.h"
#include "server/jobs/methods/sweeps.h"
#include "server/results/text_model.h"

namespace akin {

std::span<const Method> Methods() {
  constexpr MethodTraits kChoosesAndWeighs = {.chooses_clusters = true, .takes_weights = true};
  constexpr MethodTraits kCountsNeighbors = {.bytes_per_row = 200};
  static const std::vector<Method> methods = {
      {"auto",
       "The best clustering that Akin can find with no help.",
       {.chooses_clusters = true, .takes_weights = true, .choose_features = ChooseTextModel},
       RunAuto},
      {"kmeans",
       "Greedy k-means++, then Lloyd's iterations.",
       {.chooses_clusters = true,
        .takes_weights = true,
        .feature_copies = 1.2,
        .bytes_per_row = 32,
        .takes_shards = true},
       RunKMeans},
      {"kmeans-search",
       "An evolutionary search for the lowest sum of squares.",
       {.chooses_clusters = true, .takes_weights = true, .takes_shards = true},
       RunKMeansSearch},
      {"global-kmeans", "Solves each k in turn, trying rows as the next center.", kChoosesAndWeighs, RunGlobalKMeans},
      {"modified-global-kmeans", "global-kmeans that first improves each start.", kChoosesAndWeighs,
       RunModifiedGlobalKMeans},
      {"dc-incremental", "Solves each k in turn by smoothing and L-BFGS.", kChoosesAndWeighs, RunDcIncremental},
      {"partial-merge",
       "k-means in one pass and bounded memory.",
       {.takes_weights = true, .feature_copies = 0, .bytes_per_row = 20, .takes_shards = true},
       RunPartialMerge},
      {"minkowski", "k-medians, or k-means under any Minkowski distance.", {.takes_weights = true}, RunMinkowski},
      {"spectral", "k-means on the eigenvectors of the neighbor graph.", {}, RunSpectral},
      {"consensus", "The clusters that an ensemble of methods agrees on.", {}, RunConsensus},
      {"guided", "The model of campaigns, on given constraints.", {.chooses_clusters = true}, RunGuided},
      {"cop-kmeans", "k-means that keeps every constraint, or names the clash.", {}, RunCopKMeans},
      {"pck-means", "k-means with a penalty for each broken constraint.", {}, RunPckMeans},
      {"mpck-means", "pck-means that also learns a weight for each column.", {}, RunMpckMeans},
      {"adr", "k-means in the span of the clusters' means, then in the full space.", {}, RunAdr},
      {"lda-kmeans", "k-means in the discriminant subspace of its own clusters.", {}, RunLdaKMeans},
      {"dca", "Soft clusters in their own discriminant subspace.", {}, RunDca},
      {"dis-kmeans", "k-means on a whitened kernel: linear, Gaussian or a learned mix.", {}, RunDisKMeans},
      {"asi", "k-means in the subspace where its clusters are tightest.", {.chooses_clusters = true}, RunAsi},
      {"discriminative-embedded", "k-means in a subspace of high variance and tight clusters.", {}, RunEmbedded},
      {"k-hubs", "Each cluster gathers around its greatest hub.", kCountsNeighbors, RunHubs<HubMethod::kKHubs>},
      {"hpc", "k-hubs, after a search among likely hubs.", kCountsNeighbors, RunHubs<HubMethod::kHpc>},
      {"hpkm", "k-means, after a search among likely hubs.", kCountsNeighbors, RunHubs<HubMethod::kHpkm>},
      {"weighted-hubs", "hpkm without outliers, and with feature weights.", kCountsNeighbors,
       RunHubs<HubMethod::kWeightedHubs>},
      {"deep",
       "Fuzzy clusters of an autoencoder's codes, which an update can continue.",
       {.feature_copies = 1, .model_bytes = NetworkBytes, .choose_features = ChooseTextModel},
       RunDeep},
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
