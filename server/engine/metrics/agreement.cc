#include "server/engine/metrics/agreement.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/engine/metrics/assignment.h"

namespace akin {
namespace {

// The groups of one labelling, numbered by ascending id.
struct Margin {
  std::vector<std::int32_t> ids;
  std::vector<double> sizes;

  void SortIds() {
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    sizes.assign(ids.size(), 0);
  }
  int IndexOf(std::int32_t id) const { return static_cast<int>(std::ranges::lower_bound(ids, id) - ids.begin()); }
};

struct Contingency {
  Margin classes;
  Margin clusters;
  std::vector<std::vector<WeightedColumn>> overlaps;  // For each cluster, its rows in each class that it touches.
  double rows = 0;
};

Contingency Tabulate(std::span<const std::int32_t> classes, std::span<const std::int32_t> clusters) {
  using Cell = std::pair<std::int32_t, std::int32_t>;
  absl::flat_hash_map<Cell, RowIndex> counts;
  for (std::size_t row = 0; row < classes.size(); ++row) {
    if (classes[row] >= 0 && clusters[row] >= 0) ++counts[{clusters[row], classes[row]}];
  }
  std::vector<std::pair<Cell, RowIndex>> cells(counts.begin(), counts.end());
  std::ranges::sort(cells);

  Contingency table;
  for (const auto& [cell, count] : cells) {
    table.clusters.ids.push_back(cell.first);
    table.classes.ids.push_back(cell.second);
  }
  table.clusters.SortIds();
  table.classes.SortIds();
  table.overlaps.resize(table.clusters.ids.size());
  for (const auto& [cell, count] : cells) {
    const int cluster = table.clusters.IndexOf(cell.first);
    const int label = table.classes.IndexOf(cell.second);
    table.overlaps[cluster].push_back({label, static_cast<double>(count)});
    table.clusters.sizes[cluster] += count;
    table.classes.sizes[label] += count;
    table.rows += count;
  }
  return table;
}

// Claiming nothing is never wrong, and nothing to find is all found.
PrecisionRecall ScoreClaims(double right, double claimed, double actual) {
  return {claimed > 0 ? right / claimed : 1, actual > 0 ? right / actual : 1,
          claimed + actual > 0 ? 2 * right / (claimed + actual) : 1};
}

void ScoreClasses(const Contingency& table, Agreement& agreement) {
  const int classes = static_cast<int>(table.classes.ids.size());
  for (int label = 0; label < classes; ++label) {
    agreement.classes.push_back({table.classes.ids[label], static_cast<RowIndex>(table.classes.sizes[label])});
  }
  const std::vector<int> matched = HeaviestMatching(table.overlaps, classes);
  double right = 0;
  for (int cluster = 0; cluster < std::ssize(matched); ++cluster) {
    const int label = matched[cluster];
    if (label == kUnmatched) continue;
    const double shared = std::ranges::find(table.overlaps[cluster], label, &WeightedColumn::column)->weight;
    const PrecisionRecall scores = ScoreClaims(shared, table.clusters.sizes[cluster], table.classes.sizes[label]);
    agreement.classes[label].cluster = table.clusters.ids[cluster];
    agreement.classes[label].scores = scores;
    agreement.by_class.precision += scores.precision / classes;
    agreement.by_class.recall += scores.recall / classes;
    agreement.by_class.f += scores.f / classes;
    right += shared;
  }
  agreement.accuracy = right / table.rows;
}

struct GroupSums {
  double pairs = 0;
  double entropy = 0;
};

GroupSums SumGroups(std::span<const double> sizes, double rows) {
  GroupSums sums;
  for (const double size : sizes) {
    sums.pairs += size * (size - 1) / 2;
    sums.entropy -= size / rows * std::log(size / rows);
  }
  return sums;
}

}  // namespace

Agreement MeasureAgreement(std::span<const std::int32_t> classes, std::span<const std::int32_t> clusters) {
  const Contingency table = Tabulate(classes, clusters);
  Agreement agreement{.rows = static_cast<RowIndex>(table.rows)};
  if (agreement.rows == 0) return agreement;
  ScoreClasses(table, agreement);

  std::vector<double> overlaps;
  for (const auto& cluster : table.overlaps) {
    for (const WeightedColumn& overlap : cluster) overlaps.push_back(overlap.weight);
  }
  const GroupSums joint = SumGroups(overlaps, table.rows);
  const GroupSums actual = SumGroups(table.classes.sizes, table.rows);
  const GroupSums found = SumGroups(table.clusters.sizes, table.rows);
  agreement.by_pair = ScoreClaims(joint.pairs, found.pairs, actual.pairs);
  if (overlaps.size() == table.classes.ids.size() && overlaps.size() == table.clusters.ids.size()) {
    agreement.nmi = agreement.ari = 1;  // The same partition, where the formulas below may be 0 / 0.
    return agreement;
  }
  const double entropies = actual.entropy + found.entropy;
  agreement.nmi = std::max(0.0, 2 * (entropies - joint.entropy) / entropies);
  const double by_chance = actual.pairs * found.pairs / (table.rows * (table.rows - 1) / 2);
  agreement.ari = (joint.pairs - by_chance) / (((actual.pairs + found.pairs) / 2) - by_chance);
  return agreement;
}

}  // namespace akin
