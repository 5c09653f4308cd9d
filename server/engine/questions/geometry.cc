#include "server/engine/questions/geometry.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/linear_algebra.h"
#include "server/engine/core/product.h"
#include "server/engine/ensemble/challenge.h"
#include "server/engine/graph/neighbors.h"
#include "server/engine/graph/spectrum.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/questions/decay.h"

namespace akin {
namespace {

constexpr int kGraphNeighbors = 10;
constexpr int kEigenpairs = 80;
// Tables of up to this many rows get two more graphs, of fewer neighbors and eigenpairs.
constexpr RowIndex kMostRowsForMoreGraphs = 3000;
// Without k, the start has a cluster for each eigenvalue of the graph below this, within these bounds.
constexpr float kClusterEigenvalue = 0.03F;
constexpr RowIndex kFewestStarts = 5;
constexpr RowIndex kMostStarts = 12;
constexpr int kNearbyRows = 3;
constexpr RowIndex kRowsForMedian = 256;

FloatMatrix UnitRows(FloatMatrix values) {
  for (auto row : values.rowwise()) row.normalize();
  return values;
}

Eigen::RowVectorXf RanksOf(const FloatMatrix& sorted_columns, const Eigen::RowVectorXf& coordinates) {
  Eigen::RowVectorXf ranks(coordinates.size());
  for (RowIndex column = 0; column < ranks.size(); ++column) {
    const std::span sorted(&sorted_columns(column, 0), sorted_columns.cols());
    const auto ties = std::ranges::equal_range(sorted, coordinates[column]);
    ranks[column] = ((ties.begin() - sorted.begin()) + (ties.size() / 2.0F)) / sorted.size();
  }
  return ranks;
}

View LinearView(const FloatMatrix& coordinates, const FloatMatrix& transform) {
  return {View::Source::kLinear, transform, Product(coordinates, transform)};
}

// Scaling by range quiets the columns that are nearly always 0. It would make a yes-or-no column the loudest, so no
// range counts as less than that of a bell-shaped column.
View MinMaxView(const FloatMatrix& coordinates) {
  const float spread = (coordinates.rowwise() - coordinates.colwise().mean()).colwise().stableNorm().maxCoeff() /
                       std::sqrt(static_cast<float>(coordinates.rows()));
  const Eigen::ArrayXf ranges = coordinates.colwise().maxCoeff() - coordinates.colwise().minCoeff();
  return LinearView(coordinates, ranges.max(std::max(4 * spread, 1e-30F)).inverse().matrix().asDiagonal());
}

View WhitenedView(const FloatMatrix& coordinates) {
  const Matrix centered = (coordinates.rowwise() - coordinates.colwise().mean()).cast<double>();
  const Eigenpairs axes = SymmetricEigenpairs(Product(centered, centered, Transposed::kLeft) / centered.rows());
  const double ridge = std::max(0.02 * axes.values.mean(), 1e-30);
  return LinearView(coordinates,
                    (axes.vectors * (axes.values.array() + ridge).rsqrt().matrix().asDiagonal()).cast<float>());
}

View RankView(const FloatMatrix& coordinates) {
  View view{View::Source::kRanks, coordinates.transpose(), coordinates};
  for (auto column : view.transform.rowwise()) std::sort(column.data(), column.data() + column.size());
  for (auto row : view.values.rowwise()) row = RanksOf(view.transform, row);
  return view;
}

View SpectralView(const Spectrum& spectrum, float shift, float power) {
  const Eigen::VectorXf weights = (spectrum.values.array() + shift).pow(-power / 2);
  return {.source = View::Source::kNearbyUnit, .values = UnitRows(spectrum.vectors * weights.asDiagonal())};
}

// `values` and one more column for how crowded it is around each row: the odd ones out are often a class.
View DensityView(const FloatMatrix& values, const Neighbors& neighbors, float typical_distance) {
  Eigen::ArrayXf radii = (neighbors.distances.rowwise().sum() / typical_distance).array().min(1e30F).sqrt();
  radii = (radii + (0.1F * radii.mean()) + 1e-20F).log();
  radii -= radii.mean();
  View view{.source = View::Source::kNearby, .values = FloatMatrix(values.rows(), values.cols() + 1)};
  view.values << values, radii * 0.5F * std::sqrt(typical_distance / (radii.square().mean() + 1e-6F));
  return view;
}

// The first row that is equal to this one.
RowIndex FirstTwin(const Neighbors& neighbors, RowIndex row) {
  const bool has_twin = neighbors.rows.cols() > 0 && neighbors.distances(row, 0) == 0;
  return has_twin ? std::min<RowIndex>(row, neighbors.rows(row, 0)) : row;
}

// Equal rows have different neighbors by the luck of ties, but must not be told apart by that.
absl::StatusOr<Spectrum> SpectrumOf(const Neighbors& neighbors, int count, std::uint64_t seed, Run& run) {
  ASSIGN_OR_RETURN(Spectrum spectrum,
                   LaplacianSpectrum(AffinityGraph(neighbors), {.count = count, .tolerance = 0.02, .seed = seed}, run));
  for (RowIndex row = 0; row < spectrum.vectors.rows(); ++row)
    spectrum.vectors.row(row) = spectrum.vectors.row(FirstTwin(neighbors, row));
  return spectrum;
}

// k-means, with fewer clusters if there are too few distinct rows.
absl::StatusOr<Labels> Partition(const FloatMatrix& values, int clusters, int restarts, std::uint64_t seed, Run& run) {
  KMeansOptions options{.clusters = clusters, .seed = seed, .restarts = restarts, .max_iterations = 30};
  auto found = KMeans(values, options, run);
  if (absl::IsInvalidArgument(found.status()) && clusters > 1)
    return Partition(values, clusters - 1 - (clusters / 16), restarts, seed, run);
  RETURN_IF_ERROR(found.status());
  return std::move(found->assignments.labels);
}

// A view whose dot product is the share of k-means runs, coarse to fine, that put two rows together.
absl::StatusOr<View> CoAssociationView(const FloatMatrix& values, Random random, Run& run) {
  static constexpr int kSizes[] = {2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 26};
  View view{.source = View::Source::kNearbyUnit,
            .values = FloatMatrix::Zero(values.rows(), std::reduce(std::begin(kSizes), std::end(kSizes)))};
  int first = 0;
  for (const int clusters : kSizes) {
    ASSIGN_OR_RETURN(const Labels labels, Partition(values, clusters, 1, random(), run));
    for (RowIndex row = 0; row < values.rows(); ++row) view.values(row, first + labels[row]) = 1;
    first += clusters;
  }
  view.values = UnitRows(std::move(view.values));
  return view;
}

// The median squared distance between rows that differ.
float TypicalDistance(const FloatMatrix& values) {
  const auto some = values.topRows(std::min(kRowsForMedian, values.rows()));
  const FloatMatrix all = SquaredDistances(some, some);
  std::vector<float> distances;
  std::ranges::copy_if(std::span(all.data(), all.size()), std::back_inserter(distances),
                       [](float d) { return d > 1e-30F; });
  if (distances.empty()) return 1;
  std::ranges::nth_element(distances, distances.begin() + (std::ssize(distances) / 2));
  return distances[distances.size() / 2];
}

// `kernels` give their rates for a typical distance of 1.
void AddView(View view, std::initializer_list<Kernel> kernels, Geometry& geometry) {
  const float typical = view.source == View::Source::kNearbyUnit ? 1 : TypicalDistance(view.values);
  for (Kernel kernel : kernels) {
    kernel.view = static_cast<int>(geometry.views.size());
    kernel.rate /= typical;
    geometry.kernels.push_back(kernel);
  }
  geometry.views.push_back(std::move(view));
}

// Each row's squared distance to the mean of its cluster.
Eigen::VectorXf DistancesToMeans(const FloatMatrix& values, const Labels& labels) {
  const int clusters = std::ranges::max(labels) + 1;
  FloatMatrix means = FloatMatrix::Zero(clusters, values.cols());
  Eigen::VectorXf sizes = Eigen::VectorXf::Zero(clusters);
  for (RowIndex row = 0; row < values.rows(); ++row) {
    means.row(labels[row]) += (values.row(row) - means.row(labels[row])) / ++sizes[labels[row]];
  }
  return (values - SelectRows(means, labels)).rowwise().squaredNorm();
}

// Starts from what `auto` chooses for the sample: k-means, unless a clustering of the neighbor graph beats it.
absl::Status ChooseStart(const FloatMatrix& values, int clusters, bool k_is_given, const ChallengeOptions& options,
                         Geometry& geometry, Run& run) {
  constexpr int kRestarts = 5;
  Clustering kmeans;
  ASSIGN_OR_RETURN(kmeans.assignments.labels, Partition(values, clusters, kRestarts, options.seed, run));
  kmeans.clusters = std::ranges::max(kmeans.assignments.labels) + 1;
  ASSIGN_OR_RETURN(const ChallengeOutcome outcome, ChallengeKMeans(DensePoints<float>(values), kmeans, options, run));
  geometry.start_labels = outcome.winner.value_or(kmeans).assignments.labels;
  // On a table, k-means is a weak guide, since which columns matter is anyone's guess. So is any guess at k.
  if (geometry.sample.reduction().keeps_columns() && (!outcome.winner || !k_is_given)) geometry.start_prior = 0.01F;
  const Eigen::VectorXf distances = DistancesToMeans(values, geometry.start_labels);
  geometry.starts.resize(std::ranges::max(geometry.start_labels) + 1);
  // The row nearest each mean is the last to be written.
  for (const int row : HighestFirst(distances, distances.size()))
    geometry.starts[geometry.start_labels[row]] = geometry.sample.rows()[row];
  return absl::OkStatus();
}

// What both the start and the views rest on.
struct Groundwork {
  View plain;
  View base;
  Neighbors neighbors;
  Spectrum spectrum;
  std::uint64_t view_seed = 0;
  Random random{0};  // To fork.
};

// Also draws the geometry's sample.
absl::StatusOr<Groundwork> LayGroundwork(std::shared_ptr<const Points> points, const QuestionLoopOptions& options,
                                         Geometry& geometry, Run& run) {
  Groundwork ground{.random = Random(options.seed)};
  ASSIGN_OR_RETURN(geometry.sample, Sample::Draw(std::move(points), options.cosine, ground.random.Fork(0), run));
  const FloatMatrix& coordinates = geometry.sample.coordinates();
  ground.plain = LinearView(coordinates, FloatMatrix::Identity(coordinates.cols(), coordinates.cols()));
  ground.base = geometry.sample.reduction().keeps_columns() ? MinMaxView(coordinates) : ground.plain;
  ASSIGN_OR_RETURN(ground.neighbors, NearestNeighbors(ground.base.values, kGraphNeighbors, run));
  ASSIGN_OR_RETURN(ground.spectrum, SpectrumOf(ground.neighbors, kEigenpairs, ground.random(), run));
  ground.view_seed = ground.random();
  return ground;
}

absl::Status FindStart(const Groundwork& ground, const QuestionLoopOptions& options, Geometry& geometry, Run& run) {
  const RowIndex apparent =
      std::clamp((ground.spectrum.values.array() < kClusterEigenvalue).count(), kFewestStarts, kMostStarts);
  const int clusters = options.clusters > 0 ? options.clusters : static_cast<int>(apparent);
  return ChooseStart(ground.base.values, clusters, options.clusters > 0, {options.cosine, ground.random.Fork(2)()},
                     geometry, run);
}

class LeadingPoints final : public Points {
 public:
  LeadingPoints(const Points& all, RowIndex rows) : all_(all), rows_(rows) {}

  RowIndex rows() const override { return rows_; }
  int columns() const override { return all_.columns(); }
  bool sparse() const override { return all_.sparse(); }
  MatrixView Read(RowRange range, Matrix& scratch) const override { return all_.Read(range, scratch); }
  FloatMatrixView ReadFloats(RowRange range, FloatMatrix& scratch) const override {
    return all_.ReadFloats(range, scratch);
  }
  SparseView ReadSparse(RowRange range, SparseRows& scratch) const override { return all_.ReadSparse(range, scratch); }

 private:
  const Points& all_;
  RowIndex rows_;
};

// Takes the start that the initial rows had by themselves. Other rows go with the nearest of those.
absl::Status KeepInitialStart(const QuestionLoopOptions& options, Geometry& geometry, Run& run) {
  const Sample& sample = geometry.sample;
  const auto leading = std::make_shared<LeadingPoints>(sample.points(), options.initial_rows);
  Geometry initial;
  ASSIGN_OR_RETURN(const Groundwork ground, LayGroundwork(leading, options, initial, run));
  RETURN_IF_ERROR(FindStart(ground, options, initial, run));
  const FloatMatrix coordinates = initial.sample.reduction().Apply(sample.points(), sample.rows());
  const Neighbors nearest = NearestAmong(coordinates, initial.sample.coordinates(), 1);
  for (RowIndex i = 0; i < coordinates.rows(); ++i) {
    const int place = initial.sample.PlaceOf(sample.rows()[i]);
    geometry.start_labels.push_back(initial.start_labels[place >= 0 ? place : nearest.rows(i, 0)]);
  }
  geometry.starts = initial.starts;
  geometry.start_prior = initial.start_prior;
  return absl::OkStatus();
}

// Whitening, and for tables ranks and further graphs, find what distances in the given units hide.
absl::Status AddRescaledViews(View plain, std::uint64_t seed, Geometry& geometry, Run& run) {
  using enum Kernel::Shape;
  const FloatMatrix& coordinates = geometry.sample.coordinates();
  View whitened = WhitenedView(coordinates);
  if (geometry.sample.reduction().keeps_columns()) {
    AddView(RankView(coordinates),
            {{.shape = kExponential}, {.shape = kGaussian, .rate = 0.5}, {.shape = kGaussian, .rate = 2}}, geometry);
    for (const View* view : {&plain, &whitened}) {
      if (coordinates.rows() > kMostRowsForMoreGraphs) break;
      ASSIGN_OR_RETURN(const Neighbors neighbors, NearestNeighbors(view->values, 6, run));
      ASSIGN_OR_RETURN(const Spectrum spectrum, SpectrumOf(neighbors, 46, seed, run));
      AddView(SpectralView(spectrum, 0.01F, 1.5F), {{}}, geometry);
    }
  }
  AddView(std::move(plain), {{.shape = kGaussian, .rate = 0.5}, {.shape = kGaussian, .rate = 0.3, .noise = 4}},
          geometry);
  AddView(std::move(whitened), {{.shape = kGaussian, .rate = 0.5}, {.shape = kGaussian, .rate = 0.15, .noise = 0.2}},
          geometry);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Geometry>> Geometry::Learn(std::shared_ptr<const Points> points,
                                                                const QuestionLoopOptions& options, Run& run) {
  using enum Kernel::Shape;
  constexpr std::string_view kStage = "preparing questions";
  Run quiet = run.Quiet();
  auto geometry = std::make_shared<Geometry>();
  RETURN_IF_ERROR(run.Checkpoint(kStage, 0, 3));
  ASSIGN_OR_RETURN(const Groundwork ground, LayGroundwork(std::move(points), options, *geometry, quiet));
  const auto& [plain, base, neighbors, spectrum, view_seed, random] = ground;
  for (RowIndex row = 0; row < base.values.rows(); ++row) geometry->first_twins.push_back(FirstTwin(neighbors, row));

  RETURN_IF_ERROR(run.Checkpoint(kStage, 1, 3));
  const View smooth = SpectralView(spectrum, 0.03F, 2);
  AddView(smooth, {{.prior = 1.5, .guides = true}}, *geometry);
  AddView(SpectralView(spectrum, 0.003F, 1), {{.prior = 1.5}}, *geometry);
  AddView(base, {{.shape = kExponential, .guides = true}, {.shape = kGaussian}}, *geometry);
  RETURN_IF_ERROR(AddRescaledViews(plain, view_seed, *geometry, quiet));
  if (geometry->sample.reduction().keeps_columns()) {
    AddView(DensityView(base.values, neighbors, TypicalDistance(base.values)), {{.shape = kGaussian}}, *geometry);
  } else {
    for (const View* view : {&base, &smooth}) {
      ASSIGN_OR_RETURN(View together, CoAssociationView(view->values, random.Fork(1), quiet));
      AddView(std::move(together), {{}}, *geometry);
    }
  }

  RETURN_IF_ERROR(run.Checkpoint(kStage, 2, 3));
  const bool appended = options.initial_rows > 0 && options.initial_rows < geometry->sample.points().rows();
  RETURN_IF_ERROR(appended ? KeepInitialStart(options, *geometry, quiet)
                           : FindStart(ground, options, *geometry, quiet));
  return geometry;
}

LocatedRows::LocatedRows(const Geometry& geometry, std::span<const RowIndex> rows) : geometry_(geometry) {
  std::vector<RowIndex> outside;
  for (const RowIndex row : rows) {
    const int place = geometry.sample.PlaceOf(row);
    places_.push_back(place >= 0 ? place : ~static_cast<int>(outside.size()));
    if (place < 0) outside.push_back(row);
  }
  if (outside.empty()) return;
  outside_coordinates_ = geometry.sample.CoordinatesOf(outside);
  outside_nearest_ = NearestAmong(outside_coordinates_, geometry.sample.coordinates(), kNearbyRows).rows;
}

FloatMatrix LocatedRows::Values(int view, std::span<const int> indexes) const {
  const auto& [source, transform, known] = geometry_.views[view];
  FloatMatrix values(indexes.size(), known.cols());
  for (RowIndex i = 0; i < values.rows(); ++i) {
    const int place = places_[indexes[i]];
    if (place >= 0) {
      values.row(i) = known.row(place);
    } else if (source == View::Source::kLinear) {
      values.row(i).noalias() = outside_coordinates_.row(~place) * transform;
    } else if (source == View::Source::kRanks) {
      values.row(i) = RanksOf(transform, outside_coordinates_.row(~place));
    } else {
      values.row(i) =
          SelectRows(known, std::span(&outside_nearest_(~place, 0), outside_nearest_.cols())).colwise().mean();
      if (source == View::Source::kNearbyUnit) values.row(i).normalize();
    }
  }
  return values;
}

int LocatedRows::StartLabel(int index) const {
  return geometry_.start_labels[places_[index] >= 0 ? places_[index] : outside_nearest_(~places_[index], 0)];
}

FloatMatrix Similarities(const Kernel& kernel, const ConstRef<float>& rows, const ConstRef<float>& others) {
  if (kernel.shape == Kernel::Shape::kDot) return Product(rows, others, Transposed::kRight);
  FloatMatrix values = SquaredDistances(rows, others);
  Decay(std::span(values.data(), values.size()), kernel.rate, kernel.shape == Kernel::Shape::kExponential);
  return values;
}

}  // namespace akin
