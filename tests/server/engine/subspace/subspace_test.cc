#include "server/engine/subspace/subspace.h"

#include <cmath>
#include <functional>
#include <numbers>
#include <string>

#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/subspace/dis_kmeans.h"
#include "server/engine/subspace/subspace_model.h"
#include "tests/support/planted.h"
#include "tests/support/status.h"

namespace akin {
namespace {

using Dense = DensePoints<double>;
using Found = absl::StatusOr<SubspaceClustering>;

struct NamedMethod {
  friend void PrintTo(const NamedMethod& method, std::ostream* out) { *out << method.name; }

  std::string name;
  std::function<Found(const Points&, const SubspaceOptions&, akin::Run&)> find;
};

NamedMethod DisKMeansWith(std::string name, const std::vector<double>& widths) {
  return {std::move(name), [widths](const Points& points, const SubspaceOptions& options, akin::Run& run) -> Found {
            return DisKMeans(points, {.subspace = options, .widths = widths, .landmarks = 100}, run);
          }};
}

const NamedMethod kMethods[] = {
    {"adr", Adr},
    {"lda", [](auto& points, auto& options, auto& run) { return LdaKMeans(points, {options}, run); }},
    {"dca", [](auto& points, auto& options, auto& run) { return Dca(points, {options}, run); }},
    {"asi", Asi},
    {"embedded", [](auto& points, auto& options, auto& run) { return DiscriminativeEmbedded(points, {options}, run); }},
    DisKMeansWith("dis", {0}),
    DisKMeansWith("gaussian", {1}),
    DisKMeansWith("mix", {}),
};

double KMeansRecovery(const Points& points, int clusters) {
  akin::Run run;
  return Recovery(Must(KMeans(points, {.clusters = clusters, .restarts = 10}, run)).assignments.labels, clusters);
}

// Two long, thin clusters side by side, the second moved along its length. k-means cuts across both.
Dense Cigars() {
  Matrix rows = NormalMatrix(600, 2, 1) * Eigen::Vector2d(5, 0.4).asDiagonal();
  for (RowIndex row = 1; row < rows.rows(); row += 2) rows.row(row) += Eigen::RowVector2d(6, 4);
  return Dense(rows);
}

class EachSubspaceMethod : public testing::TestWithParam<NamedMethod> {
 protected:
  SubspaceClustering Find(const Points& points, const SubspaceOptions& options) {
    return Must(GetParam().find(points, options, run_));
  }

  akin::Run run_;
};

INSTANTIATE_TEST_SUITE_P(All, EachSubspaceMethod, testing::ValuesIn(kMethods),
                         [](const auto& method) { return method.param.name; });

TEST_P(EachSubspaceMethod, ObjectiveNeverRisesAndFallsFromARandomStart) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    SubspaceOptions options{.clusters = 4, .seed = seed, .restarts = 1};
    Random random(seed);
    for (int row = 0; row < 300; ++row) options.initial_labels.push_back(static_cast<int>(random.Below(4)));
    const std::vector<double> objectives = Find(Dense(PlantedClusters(300, 12, 4, 3, seed)), options).objectives;
    for (size_t round = 1; round < objectives.size(); ++round) {
      EXPECT_LE(objectives[round], objectives[round - 1] + (1e-5 * std::abs(objectives[round - 1]))) << round;
    }
    EXPECT_LT(objectives.back(), objectives.front() - 0.1);
  }
}

TEST_P(EachSubspaceMethod, RecoversClustersAmongNoiseFeaturesThatKMeansMisses) {
  const Dense points(PlantedClusters(300, 1000, 3, 4.5, 4));
  EXPECT_LT(KMeansRecovery(points, 3), 0.5);
  EXPECT_GT(Recovery(Find(points, {.clusters = 3}).assignments.labels, 3), 0.8);
}

TEST_P(EachSubspaceMethod, HandlesWideSparseRows) {
  EXPECT_EQ(Recovery(Find(PlantedTerms(90, 3000, 3), {.clusters = 3}).assignments.labels, 3), 1);
}

TEST_P(EachSubspaceMethod, HandlesRepeatedAndConstantColumnsAtAnyScale) {
  Matrix rows = Matrix::Ones(120, 10);
  rows.leftCols(9) = PlantedClusters(120, 3, 3, 12, 5).replicate(1, 3);
  for (const double scale : {1e-12, 1.0, 1e12}) {
    const SubspaceClustering found = Find(Dense(rows * scale), {.clusters = 3});
    EXPECT_EQ(Recovery(found.assignments.labels, 3), 1) << scale;
    EXPECT_LT(found.projection.row(9).norm(), 1e-5 * found.projection.norm()) << scale;
  }
}

TEST_P(EachSubspaceMethod, HandlesOneClusterAndAsManyAsThereAreDistinctRows) {
  const Dense points(Matrix(NormalMatrix(3, 5, 6).replicate(4, 1)));
  EXPECT_EQ(Find(points, {.clusters = 1}).assignments.labels, Labels(12, 0));
  EXPECT_EQ(Find(Dense(Matrix::Ones(1, 4)), {.clusters = 1}).assignments.labels, Labels(1, 0));
  EXPECT_EQ(Recovery(Find(points, {.clusters = 3}).assignments.labels, 3), 1);
  EXPECT_THAT(GetParam().find(points, {.clusters = 4}, run_), FailsWith(absl::StatusCode::kInvalidArgument, "3"));
}

TEST_P(EachSubspaceMethod, SavedModelPlacesNewRows) {
  const Dense points(PlantedClusters(150, 20, 3, 10, 7));
  const SubspaceClustering found = Find(points, {.clusters = 3});
  const Parameters saved = found.model->Save();
  const auto model = saved.kind == kCenterModelKind ? LoadCenterModel(saved) : LoadSubspaceModel(saved);
  EXPECT_EQ(Must(model->Place(Dense(PlantedClusters(150, 20, 3, 10, 8)), run_)).labels, found.assignments.labels);
  EXPECT_THAT(model->Place(Dense(Matrix::Ones(1, 2)), run_), FailsWith(absl::StatusCode::kInvalidArgument, "columns"));
}

TEST_P(EachSubspaceMethod, ProjectionLiesInThePlantedFeatures) {
  const Matrix projection = Find(Dense(PlantedClusters(900, 20, 3, 8, 9)), {.clusters = 3}).projection;
  EXPECT_EQ(projection.cols(), 2);
  EXPECT_GT(projection.topRows(3).squaredNorm(), 0.7 * projection.squaredNorm());
}

TEST_P(EachSubspaceMethod, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Dense points(PlantedClusters(2500, 6, 3, 3, 10));
  std::vector<double> objectives[2];
  for (const int threads : {1, 2}) {
    WithThreads(threads, [&] { objectives[threads - 1] = Find(points, {.clusters = 3, .restarts = 1}).objectives; });
  }
  EXPECT_EQ(objectives[0], objectives[1]);
}

TEST_P(EachSubspaceMethod, StopsWhenCancelledAtItsFirstRound) {
  bool learning = false;
  akin::Run run([&] { return learning; },
                [&](std::string_view stage, double) { learning |= stage.starts_with("Lea"); });
  EXPECT_THAT(GetParam().find(Dense(NormalMatrix(100, 5, 11)), {.clusters = 3}, run),
              FailsWith(absl::StatusCode::kCancelled, ""));
}

TEST(SubspaceTest, DiscriminantMethodsFindTheThinDirectionThatKMeansCutsAcross) {
  const Dense points = Cigars();
  akin::Run run;
  EXPECT_LT(KMeansRecovery(points, 2), 0.4);
  for (const NamedMethod& method : kMethods) {
    if (method.name != "lda" && method.name != "dca" && method.name != "dis" && method.name != "asi") continue;
    EXPECT_GT(Recovery(Must(method.find(points, {.clusters = 2}, run)).assignments.labels, 2), 0.99) << method.name;
  }
}

TEST(SubspaceTest, LdaKMeansOnReducedRowsWhitensTheClusters) {
  const FloatMatrix rows = Cigars().values().cast<float>();
  akin::Run run;
  const SubspaceClustering found = Must(LdaKMeans(rows, {.subspace = {.clusters = 2}, .ridge = 1e-9}, run));
  const Eigen::ArrayXd coordinates = (rows.cast<double>().rowwise() - found.mean) * found.projection;
  const auto pairs = coordinates.reshaped(2, 300);
  EXPECT_NEAR((pairs.colwise() - pairs.rowwise().mean()).square().mean(), 1, 1e-3);
}

// The cosines of the angles between two orthonormal bases are all 1.
void ExpectSameClustering(const SubspaceClustering& left, const Labels& labels, const Matrix& basis) {
  EXPECT_EQ(MeasureAgreement(left.assignments.labels, labels).ari, 1);
  EXPECT_NEAR(Product(left.projection, basis, Transposed::kLeft).squaredNorm(), basis.cols(), 1e-4);
}

TEST(SubspaceTest, SpecialCasesOfDiscriminativeEmbeddedAreTheMethodsThatTheyName) {
  Matrix rows = PlantedClusters(400, 6, 3, 3, 12);
  rows.col(4) *= 1.9;
  rows.col(5) *= 0.5;
  const Dense points(rows);
  const SubspaceOptions options{.clusters = 3, .components = 6};
  akin::Run run;
  const auto embedded = [&](double lambda) { return Must(DiscriminativeEmbedded(points, {options, lambda}, run)); };

  const Pca pca = Must(FitPca(points, {.components = 2}, run));
  const auto two_steps = Must(KMeans(Must(Project(points, pca, run)), {.clusters = 3, .restarts = 10}, run));
  ExpectSameClustering(embedded(0), two_steps.assignments.labels, pca.axes.cast<double>());
  const SubspaceClustering adr = Must(Adr(points, options, run));
  ExpectSameClustering(embedded(1), adr.assignments.labels, adr.projection);
  const SubspaceClustering asi = Must(Asi(points, options, run));
  ExpectSameClustering(embedded(1e9), asi.assignments.labels, asi.projection);

  EXPECT_LT(MeasureAgreement(adr.assignments.labels, two_steps.assignments.labels).ari, 0.99);
  EXPECT_LT(MeasureAgreement(adr.assignments.labels, asi.assignments.labels).ari, 0.99);
}

TEST(SubspaceTest, TinyFarClusterOfLargeDataIsFoundThoughTheSampleMayMissIt) {
  Matrix rows = PlantedClusters(100000, 3, 2, 10, 17);
  rows(77, 2) = 1e4;
  akin::Run run;
  for (const std::uint64_t seed : {1, 2, 3}) {
    const Labels labels = Must(Adr(Dense(rows), {.clusters = 3, .seed = seed, .restarts = 2}, run)).assignments.labels;
    EXPECT_EQ(std::ranges::count(labels, labels[77]), 1);
    EXPECT_GT(Recovery(labels, 2), 0.999);
  }
}

TEST(SubspaceTest, AsiReadsTheNumberOfClustersFromTheSpectrum) {
  akin::Run run;
  for (const int clusters : {2, 5, 9}) {
    EXPECT_EQ(Must(Asi(Dense(PlantedClusters(400, 40, clusters, 8, 13)), {.clusters = 0}, run)).clusters, clusters);
  }
}

TEST(SubspaceTest, TunedLambdaIsFiniteAndLikelierThanItsNeighbors) {
  const Dense points(PlantedClusters(200, 30, 3, 9, 14));
  akin::Run run;
  const DisKMeansClustering tuned = Must(DisKMeans(points, {.subspace = {.clusters = 3}}, run));
  for (const double factor : {0.5, 2.0}) {
    const auto fixed = Must(DisKMeans(points, {.subspace = {.clusters = 3}, .lambda = factor * tuned.lambda}, run));
    EXPECT_DOUBLE_EQ(fixed.lambda, factor * tuned.lambda);
    EXPECT_GT(fixed.objective, tuned.objective);
  }
}

TEST(SubspaceTest, KernelMixSeparatesRingsAndDropsTheLinearKernel) {
  Matrix rows = 0.15 * NormalMatrix(400, 2, 15);
  Random random(15);
  for (RowIndex row = 0; row < rows.rows(); ++row) {
    const double angle = 2 * std::numbers::pi * random.Uniform();
    rows.row(row) += (row % 2 == 0 ? 1 : 4) * Eigen::RowVector2d(std::cos(angle), std::sin(angle));
  }
  const Dense points(rows);
  akin::Run run;
  EXPECT_LT(KMeansRecovery(points, 2), 0.2);
  const auto found = Must(DisKMeans(points, {.subspace = {.clusters = 2}, .widths = {}}, run));
  EXPECT_EQ(Recovery(found.assignments.labels, 2), 1);
  EXPECT_LT(found.mix[0], 0.01);
  EXPECT_NEAR(found.mix[0] + found.mix[1] + found.mix[2] + found.mix[3], 1, 1e-9);
}

TEST(SubspaceTest, BadOptionsAreRefusedByName) {
  const Dense points(NormalMatrix(20, 3, 16));
  akin::Run run;
  const auto refused = [](const char* text) { return FailsWith(absl::StatusCode::kInvalidArgument, text); };
  EXPECT_THAT(Adr(points, {.components = -1}, run), refused("components"));
  EXPECT_THAT(Adr(points, {.max_rounds = 0}, run), refused("rounds"));
  EXPECT_THAT(Adr(points, {.initial_labels = Labels(20, 8)}, run), refused("initial labels"));
  EXPECT_THAT(Dca(points, {.ridge = NAN}, run), refused("ridge"));
  EXPECT_THAT(DiscriminativeEmbedded(points, {.lambda = -1}, run), refused("lambda"));
  EXPECT_THAT(DisKMeans(points, {.widths = {-1}}, run), refused("widths"));
}

}  // namespace
}  // namespace akin
