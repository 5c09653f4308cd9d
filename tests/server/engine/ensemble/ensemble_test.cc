#include <atomic>

#include "server/engine/ensemble/challenge.h"
#include "server/engine/ensemble/consensus.h"
#include "server/engine/kmeans/search.h"
#include "tests/server/engine/graph/shapes.h"
#include "tests/support/status.h"

namespace akin {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

ChallengeOutcome OutcomeOn(const Shapes& shapes, int clusters) {
  Run run;
  return Must(
      ChallengeKMeans(shapes.points(), Must(KMeansSearch(shapes.points(), {.clusters = clusters}, run)), {}, run));
}

TEST(ChallengeTest, TheGraphWinsOnRings) {
  const Shapes rings = TwoRings(1500, 1);
  const ChallengeOutcome outcome = OutcomeOn(rings, 2);
  EXPECT_EQ(rings.Ari(outcome.winner.value_or(Clustering{.assignments = {Labels(1500)}}).assignments.labels), 1);
  EXPECT_THAT(outcome.reason, StartsWith("spectral clustering: it parts 0.00%"));
}

// There k-means is the best possible, and a graph can only follow noise.
TEST(ChallengeTest, KMeansStandsOnOverlappingRoundGroups) {
  for (const int columns : {4, 16, 128}) {
    EXPECT_THAT(OutcomeOn(RoundGroups(1500, columns, 6, 3), 6).reason, StartsWith("k-means: ")) << columns;
  }
}

TEST(ChallengeTest, ALargeGroupIsNotSplitForTheSakeOfBalance) {
  Shapes groups{NormalMatrix(1000, 5, 1), Labels(1000)};
  groups.values.topRows(6).array() += 30;
  EXPECT_FALSE(OutcomeOn(groups, 2).winner.has_value());
}

TEST(ChallengeTest, KMeansStandsWhereAGraphCannotJudge) {
  EXPECT_THAT(OutcomeOn(TwoRings(30, 1), 2).reason, HasSubstr("too small"));
  EXPECT_THAT(OutcomeOn({NormalMatrix(200, 300, 1) * 1e30, {}}, 2).reason, HasSubstr("too large"));
}

TEST(ConsensusTest, MembershipsRecoverWhatNoMemberHas) {
  const Labels truth = RoundGroups(300, 1, 3, 0).truth;
  std::vector<Labels> members(25, truth);
  Random random(1);
  for (Labels& member : members) {
    const auto renaming = static_cast<int>(random.Below(3));
    for (int& label : member)
      label = random.Uniform() < 0.3 ? static_cast<int>(random.Below(3)) : (label + renaming) % 3;
    ASSERT_LT(MeasureAgreement(truth, member).ari, 0.7);
  }
  akin::Run run;
  EXPECT_EQ(
      MeasureAgreement(truth, Must(KMeansSearch(Memberships(members), {.clusters = 3}, run)).assignments.labels).ari,
      1);
}

TEST(ConsensusTest, FindsGroupsInWideAndSparseRows) {
  akin::Run run;
  const Shapes groups = RoundGroups(90, 2000, 3, 30);
  EXPECT_EQ(groups.Ari(Must(Consensus(groups.points(), {.clusters = 3}, run)).assignments.labels), 1);
  EXPECT_EQ(groups.Ari(Must(Consensus(SparseGroups(groups.truth), {.clusters = 3}, run)).assignments.labels), 1);
}

TEST(ConsensusTest, EachOfAFewRowsCanBeACluster) {
  akin::Run run;
  EXPECT_THAT(Must(Consensus(DensePoints<double>(NormalMatrix(3, 2, 1)), {.clusters = 3}, run)).assignments.labels,
              testing::UnorderedElementsAre(0, 1, 2));
}

TEST(ConsensusTest, StopsInEachStageThatItReports) {
  for (const std::string_view last :
       {"Finding eigenvectors", "Laying out the graph", "Running the ensemble", "Placing rows"}) {
    std::atomic<bool> stopped = false;
    akin::Run run([&] { return stopped.load(); }, [&](std::string_view stage, double) { stopped = stage == last; });
    EXPECT_TRUE(absl::IsCancelled(Consensus(TwoRings(200, 1).points(), {.clusters = 2}, run).status())) << last;
  }
}

}  // namespace
}  // namespace akin
