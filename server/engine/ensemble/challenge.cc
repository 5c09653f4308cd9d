#include "server/engine/ensemble/challenge.h"

#include <fmt/core.h>

#include <string_view>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/graph/graph_sample.h"
#include "server/engine/graph/neighbor_model.h"

namespace akin {
namespace {

constexpr int kSeenNeighbors = 10;
constexpr double kMostPartedShare = 0.75;
// In smaller clusters, a row's neighbors have to lie in other clusters.
constexpr RowIndex kLeastNodesPerCluster = 20;
// The eigenvectors cost rows x clusters^2.
constexpr int kMostSpectralClusters = 50;

// How a clustering fits a set of links.
struct LinkFit {
  double parted = 0;  // The share of links between clusters.
  // The share within clusters, less the share that chance would put there. It is low for one cluster of nearly all.
  double modularity = 0;
};

LinkFit FitOfLinks(const RowMatrix<std::int32_t>& links, const Labels& labels, int clusters) {
  Eigen::VectorXd from = Eigen::VectorXd::Zero(clusters);
  Eigen::VectorXd to = Eigen::VectorXd::Zero(clusters);
  double parted = 0;
  for (RowIndex row = 0; row < links.rows(); ++row) {
    for (const std::int32_t other : links.row(row)) {
      ++from[labels[row]];
      ++to[labels[other]];
      parted += labels[row] != labels[other] ? 1 : 0;
    }
  }
  const auto total = static_cast<double>(links.size());
  return {parted / total, 1 - (parted / total) - (from.dot(to) / (total * total))};
}

struct Candidate {
  std::string_view name;
  Labels labels;
  LinkFit seen;
  LinkFit unseen;

  double modularity() const { return seen.modularity + unseen.modularity; }
  bool Beats(const Candidate& kmeans) const {
    return seen.parted < kMostPartedShare * kmeans.seen.parted && modularity() > kmeans.modularity();
  }
};

// A sample whose graph has only the nearer half of its links. The rest are kept to judge by.
class Contest {
 public:
  Contest(GraphSample sample, int clusters)
      : sample_(std::move(sample)), unseen_(sample_.neighbors.rows.rightCols(kSeenNeighbors)), clusters_(clusters) {
    sample_.neighbors = Neighbors{sample_.neighbors.rows.leftCols(kSeenNeighbors),
                                  sample_.neighbors.distances.leftCols(kSeenNeighbors)};
  }

  const GraphSample& sample() const { return sample_; }

  Candidate Judge(std::string_view name, Labels labels) const {
    const LinkFit seen = FitOfLinks(sample_.neighbors.rows, labels, clusters_);
    const LinkFit unseen = FitOfLinks(unseen_, labels, clusters_);
    return {name, std::move(labels), seen, unseen};
  }

  absl::StatusOr<std::vector<Candidate>> Challengers(std::uint64_t seed, Run& run) const {
    std::vector<Candidate> challengers;
    const auto enter = [&](std::string_view name, absl::StatusOr<FloatMatrix> embedding) -> absl::Status {
      RETURN_IF_ERROR(embedding.status());
      ASSIGN_OR_RETURN(Labels labels,
                       SplitNodes(sample_, DensePoints<float>(*std::move(embedding)), clusters_, seed, run));
      challengers.push_back(Judge(name, std::move(labels)));
      return absl::OkStatus();
    };
    // Spectral clustering joins surplus pieces at random, and no link could tell. A layout keeps them in their places.
    if (clusters_ <= kMostSpectralClusters && CountPieces(sample_.neighbors) <= clusters_) {
      RETURN_IF_ERROR(enter("spectral clustering", SpectralEmbedding(sample_, clusters_, seed, run)));
    }
    for (const float attraction : {1.5F, 3.0F}) {
      const LayoutOptions layout{
          .dimensions = kLayoutDimensions, .epochs = 150, .attraction = attraction, .seed = seed + challengers.size()};
      RETURN_IF_ERROR(enter("k-means on a layout of the neighbor graph", LayoutEmbedding(sample_, layout, run)));
    }
    return challengers;
  }

 private:
  GraphSample sample_;
  RowMatrix<std::int32_t> unseen_;
  int clusters_;
};

ChallengeOutcome KMeansStands(std::string_view why) { return {.reason = fmt::format("k-means: {}.", why)}; }

}  // namespace

absl::StatusOr<ChallengeOutcome> ChallengeKMeans(const Points& points, const Clustering& kmeans,
                                                 const ChallengeOptions& options, Run& run) {
  if (kmeans.clusters < 2) return KMeansStands("there is one cluster");
  absl::StatusOr<GraphSample> sample =
      DrawGraphSample(points, {.neighbors = 2 * kSeenNeighbors, .cosine = options.cosine, .seed = options.seed}, run);
  if (absl::IsOutOfRange(sample.status())) return KMeansStands("the values are too large for a neighbor graph");
  RETURN_IF_ERROR(sample.status());
  if (sample->nodes() < kLeastNodesPerCluster * kmeans.clusters) {
    return KMeansStands("the clusters are too small for a neighbor graph to judge");
  }
  Labels kmeans_labels;
  for (const RowIndex row : sample->rows) kmeans_labels.push_back(kmeans.assignments.labels[row]);
  const Contest contest(*std::move(sample), kmeans.clusters);
  const Candidate holder = contest.Judge("k-means", std::move(kmeans_labels));
  if (holder.seen.parted == 0) return KMeansStands("it parts no near neighbors");

  ASSIGN_OR_RETURN(const std::vector<Candidate> challengers, contest.Challengers(options.seed, run));
  const Candidate* best = nullptr;
  for (const Candidate& one : challengers) {
    if (one.Beats(holder) && (best == nullptr || one.modularity() > best->modularity())) best = &one;
  }
  if (best == nullptr) {
    return KMeansStands(
        fmt::format("it parts {:.2f}% of near neighbors, and no clustering of the neighbor graph did clearly better",
                    100 * holder.seen.parted));
  }
  ASSIGN_OR_RETURN(Clustering winner, SpreadLabels(points, contest.sample(), best->labels, run));
  return ChallengeOutcome{std::move(winner),
                          fmt::format("{}: it parts {:.2f}% of near neighbors, and plain k-means {:.2f}%.", best->name,
                                      100 * best->seen.parted, 100 * holder.seen.parted)};
}

}  // namespace akin
