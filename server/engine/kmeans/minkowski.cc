#include "server/engine/kmeans/minkowski.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/lloyd.h"
#include "server/engine/kmeans/minkowski_center.h"
#include "server/engine/kmeans/problem.h"
#include "server/engine/kmeans/seeding.h"

namespace akin {
namespace {

// Higher powers leave the range of a double.
constexpr double kHighestOrder = 16;
// Sparse rows are made dense, up to this many values.
constexpr double kMostDenseValues = 1 << 28;

// Points with each column multiplied by a factor, which is how feature weights act.
class StretchedPoints final : public Points {
 public:
  StretchedPoints(const Points& source, const Eigen::RowVectorXd& factors) : source_(source), factors_(factors) {}

  RowIndex rows() const override { return source_.rows(); }
  int columns() const override { return source_.columns(); }
  MatrixView Read(RowRange range, Matrix& scratch) const override {
    Matrix plain;
    scratch = source_.Read(range, plain) * factors_.asDiagonal();
    return {scratch.data(), scratch.rows(), scratch.cols()};
  }

 private:
  const Points& source_;
  const Eigen::RowVectorXd& factors_;
};

// The power that turns a cost into a distance.
double RootOf(double order) { return std::isinf(order) ? 1 : 1 / order; }

class MinkowskiModel final : public Model {
 public:
  // `centers` are already stretched.
  MinkowskiModel(Matrix centers, Eigen::RowVectorXd factors, double order)
      : centers_(std::move(centers)), factors_(std::move(factors)), order_(order) {}

  absl::StatusOr<Assignments> Place(const Points& points, Run& run) const override {
    const StretchedPoints stretched(points, factors_);
    return PlaceNearest(points, centers_, run, [&](RowRange part, NearestOutput<double> out) {
      Matrix scratch;
      FindMinkowskiNearest(Tiles<double>(stretched.Read(part, scratch)).view(), centers_, order_, out);
      for (RowIndex i = 0; i < part.count; ++i) {
        out.distance[i] = std::pow(out.distance[i] / out.second[i], 2 * RootOf(order_));
        out.second[i] = 1;
      }
    });
  }

  Parameters Save() const override {
    return {.kind = std::string(kMinkowskiModelKind),
            .scalars = {{"order", order_}},
            .matrices = {{"centers", centers_}, {"factors", factors_}}};
  }

 private:
  Matrix centers_;
  Eigen::RowVectorXd factors_;
  double order_;
};

absl::Status CheckMinkowskiOptions(const Points& points, const MinkowskiOptions& options) {
  if (!(options.order >= 1) || (options.order > kHighestOrder && !std::isinf(options.order))) {
    return absl::InvalidArgumentError(
        fmt::format("The order is {}, but must be from 1 to {}, or inf.", options.order, kHighestOrder));
  }
  if (options.restarts < 1) return absl::InvalidArgumentError("The number of restarts must be at least 1.");
  const std::vector<double>& weights = options.feature_weights;
  if (!weights.empty() && std::ssize(weights) != points.columns()) {
    return absl::InvalidArgumentError(fmt::format("There are {} feature weights for {} features. Give one for each.",
                                                  weights.size(), points.columns()));
  }
  if (std::ranges::any_of(weights, [](double weight) { return weight < 0 || !std::isfinite(weight); }) ||
      (!weights.empty() && std::ranges::max(weights) == 0)) {
    return absl::InvalidArgumentError("Feature weights must be finite, not negative, and not all 0.");
  }
  if (points.sparse() && static_cast<double>(points.rows()) * points.columns() > kMostDenseValues) {
    return absl::InvalidArgumentError(
        fmt::format("minkowski makes sparse rows dense, and {} x {} values are too many. Reduce the columns by PCA.",
                    points.rows(), points.columns()));
  }
  return absl::OkStatus();
}

// A power of two near the widest range of a column. In that unit no power of a difference overflows.
double UnitOf(const Points& points) {
  Matrix origin_scratch;
  const MatrixView origin = points.Read({0, 1}, origin_scratch);
  const auto widest = [&](RowRange block) {
    double width = 0;
    Matrix scratch;
    ForEachPart(block, kTileRows, [&](RowRange part) {
      width = std::max(width, (points.Read(part, scratch).rowwise() - origin.row(0)).cwiseAbs().maxCoeff());
    });
    return width;
  };
  const double width =
      ReduceBlocks(points.rows(), widest, [](double& left, double right) { left = std::max(left, right); });
  return std::isnormal(width) ? std::ldexp(1.0, std::ilogb(width)) : 1;
}

// The rows of some clusters, in the order of those.
struct SortedRows {
  SortedRows(const Partition& partition, const std::vector<bool>& wanted) : starts(wanted.size() + 1) {
    const PackedRows& packed = partition.packed();
    const Labels& labels = partition.labels();
    const auto counts = [&](RowIndex row) { return wanted[labels[row]] && packed.weight(row) > 0; };
    for (RowIndex row = 0; row < packed.rows(); ++row) starts[labels[row] + 1] += counts(row) ? 1 : 0;
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<RowIndex> next = starts;
    places.resize(packed.rows());
    weights.resize(starts.back() + 1);
    for (RowIndex row = 0; row < packed.rows(); ++row) {
      places[row] = counts(row) ? next[labels[row]]++ : starts.back();
      weights[places[row]] = packed.weight(row);
    }
  }

  // Reading the tiles in their own order is many times as quick as reading each cluster's rows.
  Eigen::ArrayXd Column(TileView<double> tiles, RowIndex column) const {
    Eigen::ArrayXd values(weights.size());
    ForEachPart({0, tiles.rows}, kTileRows, [&](RowRange tile) {
      const double* const lanes = tiles.Slice(tile).values + (column * kTileRows);
      for (RowIndex i = 0; i < tile.count; ++i) values[places[tile.first + i]] = lanes[i];
    });
    return values;
  }

  std::vector<RowIndex> starts;  // Of each cluster, and then of a place that all other rows share.
  std::vector<RowIndex> places;  // Of each row.
  Eigen::ArrayXd weights;
};

// Moves the centers of the clusters whose rows differ from those in `before`.
double UpdateMinkowskiCenters(const Partition& partition, TileView<double> tiles, double order, Labels& before,
                              Matrix& centers) {
  const Labels& labels = partition.labels();
  std::vector<bool> changed(centers.rows(), before.empty());
  for (RowIndex row = 0; row < std::ssize(before); ++row) {
    if (before[row] != labels[row]) changed[before[row]] = changed[labels[row]] = true;
  }
  before = labels;
  const SortedRows sorted(partition, changed);
  const Matrix old = centers;
  ParallelFor(centers.cols(), [&](std::int64_t column) {
    const Eigen::ArrayXd values = sorted.Column(tiles, column);
    for (RowIndex cluster = 0; cluster < centers.rows(); ++cluster) {
      const RowIndex first = sorted.starts[cluster];
      const RowIndex count = sorted.starts[cluster + 1] - first;
      if (count == 0) continue;
      double& center = centers(cluster, column);
      center = MinkowskiCenter(values.segment(first, count), sorted.weights.segment(first, count), order, center);
    }
  });
  return (centers - old).squaredNorm();
}

absl::StatusOr<Solution> RunMinkowski(const MinkowskiRows& rows, const MinkowskiOptions& options, Random random,
                                      Run run) {
  const PackedRows& packed = *rows.packed;
  ASSIGN_OR_RETURN(Matrix centers, SeedCenters(packed, Matrix(), options.clusters, random, run));
  Labels before;
  LloydOptions lloyd{.iterations = options.max_iterations};
  if (options.order != 2) {
    lloyd.update = [&](const Partition& partition, Matrix& moved) {
      return UpdateMinkowskiCenters(partition, rows.values, options.order, before, moved);
    };
  }
  Partition partition(packed, options.clusters);
  ASSIGN_OR_RETURN(const int iterations, Lloyd(partition, centers, lloyd, run));
  ASSIGN_OR_RETURN(Solution solution, Settle(packed, std::move(centers), Keep::kCenters, run));
  solution.iterations = iterations;
  return solution;
}

}  // namespace

absl::StatusOr<MinkowskiClustering> MinkowskiKMeans(const Points& points, const MinkowskiOptions& options, Run& run) {
  RETURN_IF_ERROR(CheckMinkowskiOptions(points, options));
  Eigen::RowVectorXd factors = Eigen::RowVectorXd::Ones(points.columns());
  for (std::size_t i = 0; i < options.feature_weights.size(); ++i) {
    factors[i] = std::pow(options.feature_weights[i], RootOf(options.order));
  }
  const StretchedPoints stretched(points, factors);
  RETURN_IF_ERROR(CheckProblem({stretched, options.weights, options.clusters}));
  const double unit = UnitOf(stretched);
  factors /= unit;
  ASSIGN_OR_RETURN(const MinkowskiRows rows, PackMinkowski(stretched, options.weights, options.order, run));

  std::optional<Solution> best;
  for (int restart = 0; restart < options.restarts; ++restart) {
    RETURN_IF_ERROR(run.Checkpoint("Running k-means", restart, options.restarts));
    absl::StatusOr<Solution> solution = RunMinkowski(rows, options, Random(options.seed).Fork(restart), run.Quiet());
    if (absl::IsFailedPrecondition(solution.status())) return RowsTooAlike(options.clusters);
    RETURN_IF_ERROR(solution.status());
    if (!best || solution->objective < best->objective) best = *std::move(solution);
  }
  MinkowskiClustering clustering;
  clustering.clusters = options.clusters;
  clustering.objective = best->objective * std::pow(unit, 1 / RootOf(options.order));
  if (!std::isfinite(clustering.objective)) return ValuesOutOfRange();
  clustering.iterations = best->iterations;
  clustering.centers = best->centers * (factors.array() > 0).select(factors.cwiseInverse(), 0).asDiagonal();
  clustering.model = std::make_shared<MinkowskiModel>(std::move(best->centers), factors, options.order);
  ASSIGN_OR_RETURN(clustering.assignments, clustering.model->Place(points, run));
  return clustering;
}

std::shared_ptr<const Model> LoadMinkowskiModel(const Parameters& parameters) {
  return std::make_shared<MinkowskiModel>(parameters.matrices.at("centers"), parameters.matrices.at("factors"),
                                          parameters.scalars.at("order"));
}

}  // namespace akin
