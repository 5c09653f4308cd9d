#include "server/engine/deep/new_kinds.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/features/sparse.h"
#include "server/engine/graph/spectrum.h"
#include "server/engine/kmeans/search.h"

namespace akin {
namespace {

// A stranger has less than this part of the usual share of old nodes around it.
constexpr double kStrangeShare = 0.5;
constexpr int kSmoothingRounds = 2;
// If fewer old nodes than this are missing from a group, chance may have left them out.
constexpr double kFewestMissing = 12;
// A group is cut where that severs less than this part of what cutting a typical old cluster would, if the parts are
// this far apart, against the two closest old clusters.
constexpr double kCutShare = 0.5;
constexpr double kCutGap = 0.7;
// A group is of a known kind if it is this near an old cluster, in the same measure; if this share of its neighbors
// lies outside it; or if the old nodes inside it come to this share of it, or of the mean old cluster.
constexpr double kKnownGap = 0.5;
constexpr double kKnownLeak = 0.3;
constexpr double kKnownEnclosed = 0.15;

// For each node, the share of old nodes around it, and the same on average for the old members of its cluster.
struct OldShares {
  std::vector<double> own;
  std::vector<double> usual;
};

OldShares MeasureOldShares(const TrainingSet& set, RowIndex old_nodes, const Labels& labels, int clusters) {
  const RowMatrix<std::int32_t>& nearest = set.nearest.rows;
  std::vector<double> shares(set.nodes());
  std::fill_n(shares.begin(), old_nodes, 1);
  for (int round = 0; round < kSmoothingRounds; ++round) {
    std::vector<double> next(shares.size());
    for (RowIndex node = 0; node < set.nodes(); ++node) {
      for (const std::int32_t other : nearest.row(node))
        next[node] += shares[other] / static_cast<double>(nearest.cols());
    }
    shares = std::move(next);
  }
  std::vector<double> sums(clusters);
  std::vector<double> counts(clusters);
  for (RowIndex node = 0; node < old_nodes; ++node) {
    sums[labels[node]] += shares[node];
    ++counts[labels[node]];
  }
  OldShares measured{.own = std::move(shares)};
  for (const int label : labels) measured.usual.push_back(counts[label] > 0 ? sums[label] / counts[label] : 1);
  return measured;
}

// The links among `nodes`, which ascend, numbered by their places there.
SparseRows LinksAmong(const SparseRows& links, const Nodes& nodes) {
  SparseRows own;
  for (const RowIndex node : nodes) AppendRows(SparseView::Of(links).Slice({node, 1}), own);
  return RenumberColumns(SparseView::Of(own), [&](int node) {
    const auto found = std::ranges::lower_bound(nodes, node);
    return found != nodes.end() && *found == node ? static_cast<int>(found - nodes.begin()) : -1;
  });
}

struct Bisection {
  // The share of the smaller part's links that are cut.
  double severed = 1;
  Nodes parts[2];
};

// The cut that severs least, along the graph's Fiedler vector, and leaves `fewest` nodes on each side.
absl::StatusOr<Bisection> Bisect(const SparseRows& all_links, const Nodes& nodes, RowIndex fewest, std::uint64_t seed,
                                 Run& run) {
  const RowIndex count = std::ssize(nodes);
  if (count < 2 * fewest) return Bisection();
  const SparseRows links = LinksAmong(all_links, nodes);
  ASSIGN_OR_RETURN(const Spectrum spectrum,
                   LaplacianSpectrum(links, {.count = 2, .tolerance = 1e-4, .seed = seed}, run));
  std::vector<double> degrees(count);
  std::vector<std::pair<double, RowIndex>> order(count);
  for (RowIndex node = 0; node < count; ++node) {
    degrees[node] =
        std::accumulate(links.values.begin() + links.starts[node], links.values.begin() + links.starts[node + 1], 0.0);
    order[node] = {spectrum.vectors(node, 1) / std::sqrt(degrees[node]), node};
  }
  std::ranges::sort(order);

  const double volume = std::accumulate(degrees.begin(), degrees.end(), 0.0);
  std::vector<bool> taken(count);
  double cut = 0;
  double inside = 0;
  Bisection best;
  RowIndex best_size = 0;
  for (RowIndex size = 1; size <= count - fewest; ++size) {
    const RowIndex node = order[size - 1].second;
    taken[node] = true;
    inside += degrees[node];
    for (std::int64_t link = links.starts[node]; link < links.starts[node + 1]; ++link) {
      cut += taken[links.columns[link]] ? -links.values[link] : links.values[link];
    }
    const double severed = cut / std::min(inside, volume - inside);
    if (size >= fewest && severed < best.severed) std::tie(best.severed, best_size) = std::pair(severed, size);
  }
  for (RowIndex place = 0; place < count; ++place)
    best.parts[place < best_size ? 0 : 1].push_back(nodes[order[place].second]);
  for (Nodes& part : best.parts) std::ranges::sort(part);
  return best;
}

Eigen::RowVectorXf MeanInput(const TrainingSet& set, const Nodes& nodes) {
  Eigen::RowVectorXf sum = Eigen::RowVectorXf::Zero(set.inputs.cols());
  for (const RowIndex node : nodes) sum += set.inputs.row(node);
  return sum / static_cast<float>(nodes.size());
}

// How finely the old model divides its rows. New groups are divided no finer.
struct Grain {
  double most_severed = 0;
  FloatMatrix means;
  double gap = 0;  // Between the two closest means.
};

absl::StatusOr<Grain> MeasureGrain(const TrainingSet& set, RowIndex old_nodes, const Labels& labels,
                                   const NewKindsOptions& options, Run& run) {
  constexpr size_t kMostBisected = 9;
  std::vector<Nodes> clusters(options.old_clusters);
  for (RowIndex node = 0; node < old_nodes; ++node) clusters[labels[node]].push_back(node);
  std::erase_if(clusters, std::mem_fn(&Nodes::empty));
  std::ranges::stable_sort(clusters, std::greater(), &Nodes::size);
  FloatMatrix means(clusters.size(), set.inputs.cols());
  std::vector<double> severed;
  for (size_t cluster = 0; cluster < clusters.size(); ++cluster) {
    means.row(cluster) = MeanInput(set, clusters[cluster]);
    if (cluster >= kMostBisected) continue;
    const Nodes core = std::ranges::max(LinkedPieces(set.links, clusters[cluster]), {}, &Nodes::size);
    ASSIGN_OR_RETURN(const Bisection cut,
                     Bisect(set.links, core, std::max<RowIndex>(2, std::ssize(core) / 4), options.seed, run));
    severed.push_back(cut.severed);
  }
  std::ranges::sort(severed);
  const double gap = means.rows() < 2 ? 0 : std::sqrt(NearestAmong(means, means, 2).distances.col(1).minCoeff());
  return Grain{kCutShare * severed[severed.size() / 2], std::move(means), gap};
}

// Among very many more rows of a known kind, chance leaves patches that are poor in old ones.
bool IsKnownKind(const TrainingSet& set, RowIndex old_nodes, const Nodes& group, const Grain& grain) {
  std::vector<bool> inside(set.nodes());
  for (const RowIndex node : group) inside[node] = true;
  const auto share_inside = [&](RowIndex node) {
    const auto nearest = set.nearest.rows.row(node);
    const auto count = std::count_if(nearest.begin(), nearest.end(), [&](int other) { return inside[other]; });
    return static_cast<double>(count) / static_cast<double>(nearest.size());
  };
  const auto size = static_cast<double>(group.size());
  double leak = 0;
  for (const RowIndex node : group) leak += (1 - share_inside(node)) / size;
  double enclosed = 0;
  for (RowIndex node = 0; node < old_nodes; ++node) enclosed += share_inside(node) > 0.5 ? 1 : 0;
  const double mean_cluster = static_cast<double>(old_nodes) / static_cast<double>(grain.means.rows());
  const double gap = std::sqrt(NearestAmong(MeanInput(set, group), grain.means, 1).distances(0, 0));
  return gap < kKnownGap * grain.gap || leak > kKnownLeak || enclosed > kKnownEnclosed * std::min(size, mean_cluster);
}

absl::StatusOr<std::vector<Nodes>> GroupStrangers(const TrainingSet& set, const Nodes& strangers,
                                                  const OldShares& shares, const Grain& grain,
                                                  const NewKindsOptions& options, Run& run) {
  const auto stands_out = [&](const Nodes& group) {
    double missing = 0;
    for (const RowIndex node : group) missing += shares.usual[node] - shares.own[node];
    return std::ssize(group) >= options.fewest_nodes && missing >= kFewestMissing;
  };
  std::vector<Nodes> groups;
  std::vector<Nodes> waiting = LinkedPieces(set.links, strangers);
  while (!waiting.empty()) {
    Nodes group = std::move(waiting.back());
    waiting.pop_back();
    if (!stands_out(group)) continue;
    ASSIGN_OR_RETURN(const Bisection cut, Bisect(set.links, group, options.fewest_nodes, options.seed, run));
    if (cut.severed < grain.most_severed &&
        (MeanInput(set, cut.parts[0]) - MeanInput(set, cut.parts[1])).norm() >= kCutGap * grain.gap) {
      for (const Nodes& part : cut.parts) std::ranges::move(LinkedPieces(set.links, part), std::back_inserter(waiting));
    } else {
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

absl::StatusOr<std::vector<Nodes>> SplitEvenSo(const TrainingSet& set, const Nodes& nodes,
                                               const NewKindsOptions& options, Run& run) {
  if (std::ssize(nodes) < options.wanted) {
    return absl::InvalidArgumentError(
        fmt::format("k asks for {} more clusters, but only {} distinct rows are new. Choose a smaller k.",
                    options.wanted, nodes.size()));
  }
  ASSIGN_OR_RETURN(const CenterClustering found, KMeansSearch(DensePoints<float>(set.inputs(nodes, Eigen::all)),
                                                              {.clusters = options.wanted, .seed = options.seed}, run));
  std::vector<Nodes> groups(options.wanted);
  for (size_t place = 0; place < nodes.size(); ++place) groups[found.assignments.labels[place]].push_back(nodes[place]);
  return groups;
}

}  // namespace

absl::StatusOr<std::vector<Nodes>> FindNewKinds(const TrainingSet& set, RowIndex old_nodes, const Labels& labels,
                                                const NewKindsOptions& options, Run& run) {
  if (options.wanted == 0) return std::vector<Nodes>();
  const OldShares shares = MeasureOldShares(set, old_nodes, labels, options.old_clusters);
  Nodes fresh(set.nodes() - old_nodes);
  std::iota(fresh.begin(), fresh.end(), old_nodes);
  Nodes strangers = fresh;
  std::erase_if(strangers, [&](RowIndex node) { return shares.own[node] >= kStrangeShare * shares.usual[node]; });
  ASSIGN_OR_RETURN(const Grain grain, MeasureGrain(set, old_nodes, labels, options, run));
  ASSIGN_OR_RETURN(std::vector<Nodes> groups, GroupStrangers(set, strangers, shares, grain, options, run));
  std::erase_if(groups, [&](const Nodes& group) { return IsKnownKind(set, old_nodes, group, grain); });
  if (options.wanted > 0 && std::ssize(groups) != options.wanted) {
    const bool enough = std::ssize(strangers) >= options.wanted * options.fewest_nodes;
    ASSIGN_OR_RETURN(groups, SplitEvenSo(set, enough ? strangers : fresh, options, run));
  }
  std::ranges::stable_sort(groups, std::greater(), &Nodes::size);
  groups.resize(std::min<size_t>(groups.size(), options.most));
  return groups;
}

}  // namespace akin
