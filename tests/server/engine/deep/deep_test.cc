#include "server/engine/deep/deep.h"

#include <gmock/gmock.h>

#include <set>

#include "server/engine/core/parallel.h"
#include "tests/server/engine/graph/shapes.h"
#include "tests/support/planted.h"
#include "tests/support/status.h"

namespace akin {
namespace {

using absl::StatusCode;

DeepOptions Brief(int clusters) {
  return {.clusters = clusters, .layers = {32, 32}, .epochs = 15, .clustering_epochs = 5};
}

absl::StatusOr<DeepClustering> TryDeep(const Matrix& rows, const DeepOptions& options) {
  Run run;
  return Deep(DensePoints<double>(rows), options, run);
}

const DeepModel& ModelOf(const Clustering& found) { return dynamic_cast<const DeepModel&>(*found.model); }

Codes Explained(const DeepModel& model, const Matrix& rows) {
  Run run;
  return Must(model.Explain(DensePoints<double>(rows), run));
}

TEST(DeepTest, PartsRingsThatTheAutoencoderAloneDoesNot) {
  const Shapes rings = TwoRings(1000, 1);
  DeepOptions options{.clusters = 2, .layers = {64, 64}, .epochs = 20};
  EXPECT_GT(rings.Ari(Must(TryDeep(rings.values, options)).assignments.labels), 0.95);
  options.weights.locality = 0;
  EXPECT_LT(rings.Ari(Must(TryDeep(rings.values, options)).assignments.labels), 0.5);
}

TEST(DeepTest, FindsGroupsThatTouch) {
  const DeepClustering found = Must(TryDeep(PlantedClusters(900, 10, 3, 4, 1), Brief(3)));
  EXPECT_EQ(found.pieces, 0);
  EXPECT_GT(Recovery(found.assignments.labels, 3), 0.95);
}

TEST(DeepTest, FindsGroupsOfWideSparseAndSampledRows) {
  DeepOptions options = Brief(4);
  options.max_rows = 500;
  const DeepClustering wide = Must(TryDeep(PlantedClusters(1500, 80, 4, 9, 1), options));
  EXPECT_GT(Recovery(wide.assignments.labels, 4), 0.97);
  EXPECT_EQ(wide.learned_rows, 500);
  EXPECT_EQ(ModelOf(wide).inputs().input_columns(), 50);
  akin::Run run;
  EXPECT_GT(Recovery(Must(Deep(PlantedTerms(400, 300, 4), options, run)).assignments.labels, 4), 0.97);
}

TEST(DeepTest, SurplusPiecesOfTheGraphAreJoinedByDistance) {
  Matrix rows = 0.1 * NormalMatrix(360, 2, 1);
  for (RowIndex row = 0; row < rows.rows(); ++row)
    rows(row, 0) += static_cast<double>((20 * (row % 2)) + (2 * (row / 2 % 3)));
  const DeepClustering found = Must(TryDeep(rows, Brief(2)));
  EXPECT_EQ(found.pieces, 6);
  EXPECT_EQ(Recovery(found.assignments.labels, 2), 1);
}

TEST(DeepTest, CodesAreTheSameBitsOnAnyNumberOfThreads) {
  const Matrix rows = PlantedClusters(1200, 20, 3, 3, 1);
  const DeepOptions options{.clusters = 3, .layers = {400}, .epochs = 2, .clustering_epochs = 2, .batch_size = 300};
  std::vector<FloatMatrix> memberships;
  for (const int threads : {1, 0}) {
    WithThreads(threads,
                [&] { memberships.push_back(Explained(ModelOf(Must(TryDeep(rows, options))), rows).memberships); });
  }
  EXPECT_TRUE(memberships[0] == memberships[1]);
}

TEST(DeepTest, ResumingFromACheckpointOfEitherStageEndsOnTheSameBits) {
  const Matrix rows = PlantedClusters(400, 8, 3, 3, 1);
  DeepOptions options = Brief(3);
  std::vector<Parameters> saved;
  options.checkpoint_seconds = 0;
  options.checkpoints.save = [&](const Parameters& state) { saved.push_back(state); };
  const DeepClustering whole = Must(TryDeep(rows, options));
  ASSERT_EQ(saved.size(), whole.epochs.size());
  for (const int epochs : {3, whole.iterations - 5, whole.iterations - 2, whole.iterations}) {
    options.checkpoints = {.load = [&] { return saved[epochs - 1]; }};
    const DeepClustering resumed = Must(TryDeep(rows, options));
    EXPECT_EQ(resumed.resumed_epochs, epochs);
    EXPECT_EQ(resumed.iterations, whole.iterations);
    EXPECT_TRUE(Explained(ModelOf(resumed), rows).memberships == Explained(ModelOf(whole), rows).memberships) << epochs;
  }
}

TEST(DeepTest, StopsOnceTheHeldOutLossStopsFallingAndReportsEachEpoch) {
  DeepOptions options{
      .clusters = 2, .layers = {32}, .epochs = 300, .clustering_epochs = 0, .validation = 0.2, .patience = 4};
  std::set<std::string> stages;
  akin::Run run(nullptr, [&](std::string_view stage, double /*fraction*/) { stages.emplace(stage); });
  const DeepClustering found = Must(Deep(DensePoints<double>(NormalMatrix(200, 30, 1)), options, run));
  ASSERT_LT(found.iterations, 300);
  EXPECT_EQ(found.epochs.end() - std::ranges::min_element(found.epochs, {}, &EpochLosses::held_out), 5);
  EXPECT_THAT(stages,
              testing::Contains(testing::MatchesRegex("Epoch 2: reconstruction .*locality .*sparsity .*held out .*")));
}

TEST(DeepTest, SavedModelGivesMembershipsAndAnErrorThatSinglesOutAStrangeRow) {
  Matrix rows = PlantedClusters(300, 80, 3, 20, 1);
  DeepOptions options = Brief(3);
  options.components = 2;
  const DeepClustering found = Must(TryDeep(rows, options));
  rows(0, 70) += 30;  // Where the components do not see it.
  const Codes codes = Explained(*DeepModel::Load(found.model->Save()), rows);
  for (RowIndex row = 0; row < rows.rows(); ++row) {
    EXPECT_NEAR(codes.memberships.row(row).sum(), 1, 1e-5);
    EXPECT_EQ(codes.memberships(row, found.assignments.labels[row]), codes.memberships.row(row).maxCoeff());
  }
  // Each of the 78 dimensions that are left out holds noise of variance 1.
  EXPECT_NEAR(codes.errors.bottomRows(299).mean(), 78, 8);
  EXPECT_GT(codes.errors(0, 0), 800);
}

TEST(DeepTest, FarOutliersTinyUnitsAndFewRowsGiveFiniteCodes) {
  Matrix rows = 1e-20 * PlantedClusters(200, 4, 2, 12, 1);
  rows(0, 0) = 1e200;
  const DeepClustering found = Must(TryDeep(rows, Brief(2)));
  EXPECT_GT(Recovery(found.assignments.labels, 2), 0.95);
  const Codes codes = Explained(ModelOf(found), rows);
  EXPECT_TRUE(codes.values.allFinite() && codes.memberships.allFinite() && codes.errors.allFinite());
  EXPECT_THAT(Must(TryDeep(Matrix::Ones(3, 2), Brief(1))).assignments.labels, testing::ElementsAre(0, 0, 0));
  EXPECT_THAT(Must(TryDeep(Matrix::Identity(2, 2), Brief(2))).assignments.labels, testing::UnorderedElementsAre(0, 1));
}

TEST(DeepTest, DivergenceAndBadOptionsNameTheOptionToChange) {
  const Matrix rows = PlantedClusters(100, 4, 2, 5, 1);
  for (const double rate : {10.0, 1e9}) {
    EXPECT_THAT(TryDeep(rows, {.clusters = 2, .learning_rate = rate}),
                FailsWith(StatusCode::kOutOfRange, "learning_rate"));
  }
  const auto refused = [&](const DeepOptions& options, const char* name) {
    EXPECT_THAT(TryDeep(rows, options), FailsWith(StatusCode::kInvalidArgument, name));
  };
  refused({.clusters = 2, .layers = {8, 0}}, "layers");
  refused({.clusters = 2, .layers = {16'000, 16'000}}, "weights");
  refused({.clusters = 2, .weights = {.lambda = 2}}, "lambda");
  refused({.clusters = 2, .weights = {.reconstruction = 0, .locality = 0}}, "locality");
  refused({.clusters = 2, .replay_rows = 5}, "update");
  refused({.clusters = 20, .max_rows = 10}, "max_rows");
  akin::Run stopped([] { return true; }, nullptr);
  EXPECT_TRUE(absl::IsCancelled(Deep(DensePoints<double>(rows), Brief(2), stopped).status()));
}

// A model of 600 rows in the groups 0 to 2, out of 6 that lie along the axes.
class DeepUpdateTest : public testing::Test {
 protected:
  static constexpr int kOldRows = 600;

  void Append(int group, RowIndex count) {
    const RowIndex first = rows_.rows();
    rows_.conservativeResize(first + count, Eigen::NoChange);
    rows_.bottomRows(count) = NormalMatrix(count, rows_.cols(), first);
    rows_.bottomRows(count).col(group).array() += 9;
    truth_.resize(first + count, group);
  }

  absl::StatusOr<DeepClustering> Update(const DeepOptions& options = {}) {
    akin::Run run;
    return UpdateDeep(DensePoints<double>(rows_), ModelOf(earlier_), earlier_.assignments.labels, options, run);
  }

  void ExpectClusters(int clusters, const DeepOptions& options = {}) {
    const DeepClustering updated = Must(Update(options));
    EXPECT_EQ(updated.clusters, clusters);
    EXPECT_TRUE(std::ranges::equal(earlier_.assignments.labels, std::span(updated.assignments.labels).first(kOldRows)));
    EXPECT_GT(MeasureAgreement(truth_, updated.assignments.labels).ari, 0.98);
  }

  Matrix rows_ = PlantedClusters(kOldRows, 6, 3, 9, 1);
  DeepClustering earlier_ = Must(TryDeep(rows_, Brief(3)));
  Labels truth_ = [] {
    Labels truth(kOldRows);
    for (int row = 0; row < kOldRows; ++row) truth[row] = row % 3;
    return truth;
  }();
};

TEST_F(DeepUpdateTest, OpensAClusterForEachNewKindAndKeepsTheOldIds) {
  Append(1, 40);
  Append(3, 300);
  Append(4, 40);
  ExpectClusters(5);
  ExpectClusters(5, {.replay_rows = 90});
}

TEST_F(DeepUpdateTest, AFloodOfAKnownKindAndAFewStraysOpenNoCluster) {
  Append(5, 3);
  for (const RowIndex more : {500, 1500, 4000}) {
    Append(0, more);
    ExpectClusters(3, {.clustering_epochs = 2});
  }
}

TEST_F(DeepUpdateTest, AGivenKSetsTheNumberOfNewClusters) {
  Append(3, 100);
  EXPECT_EQ(Must(Update({.clusters = 3})).clusters, 3);
  EXPECT_EQ(Must(Update({.clusters = 5})).clusters, 5);
  EXPECT_EQ(Must(Update({.min_cluster_rows = 101})).clusters, 3);
  EXPECT_THAT(Update({.clusters = 2}), FailsWith(StatusCode::kInvalidArgument, "keeps all 3"));
  EXPECT_THAT(Update({.clusters = 200}), FailsWith(StatusCode::kInvalidArgument, "100 distinct rows"));
  EXPECT_THAT(Update({.code_size = 4}), FailsWith(StatusCode::kInvalidArgument, "code_size"));
}

}  // namespace
}  // namespace akin
