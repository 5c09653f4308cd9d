#include "server/engine/graph/spectral.h"

#include <set>

#include "server/engine/graph/neighbor_model.h"
#include "tests/server/engine/graph/shapes.h"
#include "tests/support/status.h"

namespace akin {
namespace {

TEST(SpectralTest, PartsRingsAndItsSavedModelPlacesNewRows) {
  akin::Run run;
  const Shapes rings = TwoRings(800, 1);
  const SpectralClustering found = Must(Spectral(rings.points(), 2, {}, run));
  EXPECT_EQ(rings.Ari(found.assignments.labels), 1);
  EXPECT_EQ(found.pieces, 2);
  const auto loaded = Must(LoadNeighborModel(found.model->Save()));
  EXPECT_EQ(Must(loaded->Place(TwoRings(800, 7).points(), run)).labels, found.assignments.labels);
}

TEST(SpectralTest, RowsOutsideTheSampleFollowTheirNeighbors) {
  akin::Run run;
  const Shapes rings = TwoRings(40'000, 1);
  EXPECT_EQ(rings.Ari(Must(Spectral(rings.points(), 2, {.max_rows = 1000}, run)).assignments.labels), 1);
}

TEST(SpectralTest, ConfidenceIsLowWhereClustersMeet) {
  akin::Run run;
  const Matrix line = Eigen::VectorXd::LinSpaced(100, -1, 1);
  const std::vector<float> confidence = Must(Spectral(DensePoints<double>(line), 2, {}, run)).assignments.confidence;
  EXPECT_EQ(confidence[0], 1);
  EXPECT_LT(confidence[50], 0.3);
}

TEST(SpectralTest, HandlesWideRankDeficientSparseAndRepeatedRows) {
  akin::Run run;
  const Shapes groups = RoundGroups(60, 5, 3, 20);
  const Matrix wide = groups.values * NormalMatrix(5, 3000, 4);
  EXPECT_EQ(groups.Ari(Must(Spectral(DensePoints<double>(wide), 3, {}, run)).assignments.labels), 1);
  EXPECT_EQ(groups.Ari(Must(Spectral(SparseGroups(groups.truth), 3, {}, run)).assignments.labels), 1);
  Labels repeated = Must(Spectral(DensePoints<double>(groups.values.replicate(30, 1)), 3, {}, run)).assignments.labels;
  repeated.resize(60);
  EXPECT_EQ(groups.Ari(repeated), 1);
}

TEST(SpectralTest, EveryClusterHasARowOnTinyData) {
  akin::Run run;
  for (int rows = 1; rows <= 5; ++rows) {
    for (int clusters = 1; clusters <= rows; ++clusters) {
      const Labels labels =
          Must(Spectral(DensePoints<double>(NormalMatrix(rows, 2, 1)), clusters, {}, run)).assignments.labels;
      EXPECT_EQ(std::ssize(std::set(labels.begin(), labels.end())), clusters) << rows;
    }
  }
}

TEST(SpectralTest, RefusesWhatItCannotDo) {
  akin::Run run;
  const Shapes rings = TwoRings(400, 1);
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_THAT(Spectral(rings.points(), 2, {.neighbors = 0}, run), FailsWith(kInvalid, "neighbors is 0"));
  EXPECT_THAT(Spectral(rings.points(), 9, {.max_rows = 5}, run), FailsWith(kInvalid, "only 5 distinct rows"));
  EXPECT_THAT(Spectral(rings.points(), 301, {}, run), FailsWith(kInvalid, "from 1 to 300"));
}

TEST(SpectralTest, ValuesBeyondFloatsAreRescaled) {
  akin::Run run;
  const Shapes rings = TwoRings(400, 1);
  EXPECT_EQ(rings.Ari(Must(Spectral(DensePoints<double>(rings.values * 1e30), 2, {}, run)).assignments.labels), 1);
}

}  // namespace
}  // namespace akin
