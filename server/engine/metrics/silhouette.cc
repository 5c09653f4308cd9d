#include "server/engine/metrics/silhouette.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/vectorized.h"
#include "server/engine/metrics/cluster_sample.h"
#include "server/engine/metrics/pair_distances.h"

namespace akin {
namespace {

constexpr RowIndex kPanelRows = 128;

// Turns rows of squares into distances, and sums them down into `sums`, which start at 0.
AKIN_VECTORIZED void RootAndSumDown(float* squares, RowIndex rows, RowIndex columns, float* sums) {
  for (RowIndex row = 0; row < rows; ++row, squares += columns) {
#pragma omp simd
    for (RowIndex i = 0; i < columns; ++i) {
      squares[i] = std::sqrt(squares[i]);
      sums[i] += squares[i];
    }
  }
}

// With the rows sorted by cluster, each row meets the others a cluster at a time. So it needs one running sum, not
// one for each cluster, and each distance is computed once and given to both of its rows.
class MeanDistances {
 public:
  // `labels` ascend.
  MeanDistances(Labels labels, int clusters)
      : labels_(std::move(labels)), sizes_(ClusterSizes(labels_, clusters)), tallies_(labels_.size()) {}

  absl::Status Measure(PairDistances& distances, Run& run) {
    const std::int64_t panels = (std::ssize(labels_) + kPanelRows - 1) / kPanelRows;
    std::vector<std::vector<RowRange>> stretches(panels);
    for (std::int64_t panel = 0; panel < panels; ++panel) stretches[panel] = SplitByCluster(Panel(panel));
    std::vector<FloatMatrix> sums(panels);
    for (std::int64_t across = 0; across < panels; ++across) {
      RETURN_IF_ERROR(run.Checkpoint("Measuring silhouettes", across * ((2 * panels) - across), panels * panels));
      distances.SetAcross(Panel(across));
      ParallelFor(panels - across, [&](std::int64_t ahead) {
        const std::int64_t down = across + ahead;
        FloatMatrix block;
        distances.Measure(Panel(down), block);
        if (ahead == 0) block.diagonal().setZero();
        sums[down] = TakeRoots(block, stretches[down]);
        if (ahead > 0) AddAcross(block, Panel(down), stretches[across]);
      });
      for (std::int64_t down = across; down < panels; ++down) {
        for (RowIndex i = 0; i < sums[down].rows(); ++i) {
          const std::int32_t cluster = labels_[stretches[down][i].first];
          for (RowIndex j = 0; j < sums[down].cols(); ++j) Add(Panel(across).first + j, cluster, sums[down](i, j));
        }
      }
    }
    for (RowIndex row = 0; row < std::ssize(labels_); ++row) Close(row);
    return absl::OkStatus();
  }

  RowIndex size(int cluster) const { return sizes_[cluster]; }

  RowSilhouette Of(RowIndex row, double unit) const {
    const Tally& tally = tallies_[row];
    if (std::isinf(tally.nearest)) return {.own = static_cast<float>(tally.own * unit)};
    const double larger = std::max(tally.own, tally.nearest);
    const double value = sizes_[labels_[row]] > 1 && larger > 0 ? (tally.nearest - tally.own) / larger : 0;
    return {.value = static_cast<float>(value),
            .own = static_cast<float>(tally.own * unit),
            .nearest = static_cast<float>(tally.nearest * unit)};
  }

 private:
  struct Tally {
    std::int32_t cluster = -1;  // The one that `sum` is of.
    double sum = 0;
    double own = 0;
    double nearest = std::numeric_limits<double>::infinity();
  };

  RowRange Panel(std::int64_t panel) const {
    return {panel * kPanelRows, std::min(kPanelRows, std::ssize(labels_) - (panel * kPanelRows))};
  }

  std::vector<RowRange> SplitByCluster(RowRange panel) const {
    std::vector<RowRange> stretches;
    for (RowIndex row = panel.first; row < panel.end(); ++row) {
      if (row == panel.first || labels_[row] != labels_[row - 1]) stretches.push_back({row, 0});
      ++stretches.back().count;
    }
    return stretches;
  }

  void AddAcross(const FloatMatrix& block, RowRange down, std::span<const RowRange> across) {
    for (RowIndex i = 0; i < down.count; ++i) {
      for (const RowRange& stretch : across) {
        Add(down.first + i, labels_[stretch.first],
            block.row(i).segment(stretch.first % kPanelRows, stretch.count).sum());
      }
    }
  }

  // Returns the sums over each stretch of rows.
  static FloatMatrix TakeRoots(FloatMatrix& block, std::span<const RowRange> down) {
    FloatMatrix sums = FloatMatrix::Zero(std::ssize(down), block.cols());
    for (RowIndex i = 0; i < sums.rows(); ++i) {
      RootAndSumDown(&block(down[i].first % kPanelRows, 0), down[i].count, block.cols(), &sums(i, 0));
    }
    return sums;
  }

  void Add(RowIndex row, std::int32_t cluster, float distances) {
    Tally& tally = tallies_[row];
    if (tally.cluster != cluster) {
      Close(row);
      tally.cluster = cluster;
      tally.sum = 0;
    }
    tally.sum += distances;
  }

  void Close(RowIndex row) {
    Tally& tally = tallies_[row];
    if (tally.cluster == labels_[row]) {
      tally.own = tally.sum / static_cast<double>(std::max<RowIndex>(sizes_[tally.cluster] - 1, 1));
    } else if (tally.cluster >= 0) {
      tally.nearest = std::min(tally.nearest, tally.sum / static_cast<double>(sizes_[tally.cluster]));
    }
  }

  Labels labels_;
  std::vector<RowIndex> sizes_;
  std::vector<Tally> tallies_;
};

}  // namespace

absl::StatusOr<Silhouette> MeasureSilhouette(const Points& points, std::span<const std::int32_t> labels, int clusters,
                                             const SilhouetteOptions& options, Run& run) {
  Silhouette silhouette{.by_cluster = std::vector<double>(clusters)};
  const std::vector<RowIndex> sizes = ClusterSizes(labels, clusters);
  const RowIndex labelled = std::reduce(sizes.begin(), sizes.end());
  if (labelled == 0) return silhouette;
  const double affordable_rows = std::sqrt(2 * options.max_work / PairDistances::CostOfOne(points));
  std::vector<RowIndex> rows = SampleClusters(labels, sizes, affordable_rows, options.seed);
  silhouette.sampled = std::ssize(rows) < labelled;

  std::ranges::stable_sort(rows, {}, [&](RowIndex row) { return labels[row]; });
  Labels sorted_labels(rows.size());
  std::ranges::transform(rows, sorted_labels.begin(), [&](RowIndex row) { return labels[row]; });
  const auto distances = PairDistances::Among(points, rows);
  MeanDistances means(std::move(sorted_labels), clusters);
  RETURN_IF_ERROR(means.Measure(*distances, run));

  for (RowIndex i = 0; i < std::ssize(rows); ++i) {
    RowSilhouette& scored = silhouette.by_row.emplace_back(means.Of(i, distances->unit()));
    scored.row = rows[i];
    silhouette.by_cluster[labels[rows[i]]] += scored.value / static_cast<double>(means.size(labels[rows[i]]));
  }
  std::ranges::sort(silhouette.by_row, {}, &RowSilhouette::row);
  for (int cluster = 0; cluster < clusters; ++cluster) {
    silhouette.mean +=
        silhouette.by_cluster[cluster] * static_cast<double>(sizes[cluster]) / static_cast<double>(labelled);
  }
  return silhouette;
}

}  // namespace akin
