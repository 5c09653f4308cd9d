#include "server/engine/questions/labelling.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/questions/plan.h"
#include "server/engine/questions/prototype_model.h"

namespace akin {
namespace {

constexpr int kVoters = 5;

// How far the likeliest is ahead of the next.
float Margin(const Eigen::ArrayXf& chances, int chosen) {
  float rival = 0;
  for (int i = 0; i < chances.size(); ++i) rival = i == chosen ? rival : std::max(rival, chances[i]);
  return std::max(0.0F, chances[chosen] - rival);
}

// Gives each open group the likeliest neighborhood that no "different" rules out, those with the fewest left first.
// A label of `neighborhoods()` or more is a cluster that only these groups are in.
Assignments LabelGroups(const Knowledge& known, const Eigen::ArrayXXf& logs) {
  const int groups = static_cast<int>(known.neighborhood.size());
  std::vector<std::vector<int>> denied(groups);
  for (const Knowledge::Link& link : known.links) {
    if (link.same || !link.holds) continue;
    denied[known.group[link.left]].push_back(known.group[link.right]);
    denied[known.group[link.right]].push_back(known.group[link.left]);
  }
  Assignments placed{known.neighborhood, std::vector<float>(groups, 1)};
  std::vector<absl::flat_hash_set<int>> barred(groups);
  std::priority_queue<std::tuple<std::size_t, float, int>> waiting;
  const auto wait = [&](int group) {
    waiting.emplace(barred[group].size(), Softmax(logs.row(group)).maxCoeff(), group);
  };
  const auto bar_others = [&](int group) {
    for (const int other : denied[group]) {
      if (placed.labels[other] < 0 && barred[other].insert(placed.labels[group]).second) wait(other);
    }
  };
  for (int group = 0; group < groups; ++group) known.neighborhood[group] < 0 ? wait(group) : bar_others(group);
  while (!waiting.empty()) {
    const int group = std::get<2>(waiting.top());
    waiting.pop();
    if (placed.labels[group] >= 0) continue;
    Eigen::ArrayXf allowed = logs.row(group);
    for (const int label : barred[group]) {
      if (label < allowed.size()) allowed[label] = -1e30F;
    }
    int label = 0;
    allowed.maxCoeff(&label);
    while (barred[group].contains(label)) ++label;
    placed.labels[group] = label;
    placed.confidence[group] = label < allowed.size() ? Margin(Softmax(allowed), label) : 0;
    bar_others(group);
  }
  return placed;
}

// The centers of the clusters, refined by k-means, which learns from the unasked rows too.
absl::StatusOr<Prototypes> FitCenters(const Prototypes& rows, Run& run) {
  Labels ids = rows.assignments.labels;
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  KMeansOptions options{.clusters = static_cast<int>(ids.size()), .max_iterations = 10};
  options.initial_centers = Matrix::Zero(options.clusters, rows.coordinates.cols());
  Eigen::VectorXd sizes = Eigen::VectorXd::Zero(options.clusters);
  for (RowIndex row = 0; row < rows.coordinates.rows(); ++row) {
    const auto place = std::ranges::lower_bound(ids, rows.assignments.labels[row]) - ids.begin();
    auto center = options.initial_centers.row(place);
    center += (rows.coordinates.row(row).cast<double>() - center) / ++sizes[place];
  }
  const auto refined = KMeans(rows.coordinates, options, run);
  RETURN_IF_ERROR(run.Check());
  // Answers can part rows that are equal, and then there are too few distinct ones to refine with.
  const Matrix& centers = refined.ok() ? refined->centers : options.initial_centers;
  return Prototypes{centers.cast<float>(), {ids, std::vector<float>(ids.size(), 1)}};
}

// Centers are far cheaper than a vote among rows, and better where clusters are round and noisy. They are judged
// against the model on the placed rows, of which the model has left each out.
bool CentersSuffice(const Knowledge& known, const Beliefs& beliefs, const Labels& believed, const Labels& by_centers,
                    bool whole) {
  int wins = 0;
  int losses = 0;
  for (int row = 0; row < std::ssize(known.rows); ++row) {
    if (known.NeighborhoodOf(row) < 0) continue;
    int likeliest = 0;
    beliefs.chances().row(row).maxCoeff(&likeliest);
    const bool model_right = likeliest == known.NeighborhoodOf(row);
    const bool centers_right = by_centers[row] == believed[row];
    wins += centers_right && !model_right ? 1 : 0;
    losses += model_right && !centers_right ? 1 : 0;
  }
  if (wins - losses > 3 * std::sqrt(wins + losses) + known.neighborhoods()) return true;
  const double agreed =
      std::transform_reduce(believed.begin(), believed.end(), by_centers.begin(), 0.0, std::plus(), std::equal_to());
  return !whole && wins >= losses && agreed > 0.9 * believed.size();
}

}  // namespace

Assignments LabelBelievedRows(const Knowledge& known, const Beliefs& beliefs) {
  const Assignments groups = LabelGroups(known, GroupLogChances(known, beliefs.chances()));
  Assignments placed{Labels(beliefs.rows().size()), std::vector<float>(beliefs.rows().size())};
  for (int row = 0; row < std::ssize(placed.labels); ++row) {
    int label = 0;
    if (row < std::ssize(known.rows)) {
      label = groups.labels[known.group[row]];
      placed.confidence[row] = groups.confidence[known.group[row]];
    } else {
      const Eigen::ArrayXf chances = beliefs.chances().row(row);
      chances.maxCoeff(&label);
      placed.confidence[row] = Margin(chances, label);
    }
    placed.labels[row] =
        label < known.neighborhoods() ? known.clusters[label] : known.unused_id + label - known.neighborhoods();
  }
  return placed;
}

absl::StatusOr<Clustering> LabelAllRows(const Geometry& geometry, const Knowledge& known, Run& run) {
  const Sample& sample = geometry.sample;
  Run quiet = run.Quiet();
  RETURN_IF_ERROR(run.Checkpoint("labelling", 0, 2));
  const Beliefs beliefs(geometry, known, UnaskedRows(sample, known, std::ssize(sample.rows())));
  const Prototypes rows{sample.CoordinatesOf(beliefs.rows()), LabelBelievedRows(known, beliefs), kVoters};
  ASSIGN_OR_RETURN(const Prototypes centers, FitCenters(rows, quiet));
  const bool by_centers =
      CentersSuffice(known, beliefs, rows.assignments.labels, centers.Vote(rows.coordinates).labels, sample.whole());

  RETURN_IF_ERROR(run.Checkpoint("labelling", 1, 2));
  Clustering clustering{.model = std::make_shared<PrototypeModel>(sample.reduction(), by_centers ? centers : rows)};
  Assignments& all = clustering.assignments;
  if (by_centers || !sample.whole()) {
    ASSIGN_OR_RETURN(all, clustering.model->Place(sample.points(), quiet));
  } else {
    all = rows.assignments;
  }
  for (std::size_t i = 0; i < (by_centers ? known.rows : beliefs.rows()).size(); ++i) {
    all.labels[beliefs.rows()[i]] = rows.assignments.labels[i];
    all.confidence[beliefs.rows()[i]] = rows.assignments.confidence[i];
  }
  clustering.clusters = std::ranges::max(all.labels) + 1;
  return clustering;
}

}  // namespace akin
