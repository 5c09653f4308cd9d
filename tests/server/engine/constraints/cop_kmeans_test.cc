#include <cmath>

#include "server/engine/constraints/coloring_search.h"
#include "server/engine/constraints/constrained_kmeans.h"
#include "tests/server/engine/constraints/true_pairs.h"
#include "tests/server/engine/kmeans/samples.h"
#include "tests/support/status.h"

namespace akin {
namespace {

using ::testing::AllOf;

absl::StatusOr<Clustering> Cop(const Matrix& rows, const std::vector<PairConstraint>& pairs,
                               const ConstrainedOptions& options) {
  Run run;
  return CopKMeans(DensePoints<double>(rows), pairs, options, run);
}

auto Refused(const std::string& text) { return FailsWith(absl::StatusCode::kInvalidArgument, text); }

// Tries every labelling.
bool Satisfiable(const std::vector<PairConstraint>& pairs, int rows, int clusters) {
  for (Labels labels(rows);;) {
    if (CountBroken(pairs, labels) == 0) return true;
    int row = 0;
    while (row < rows && ++labels[row] == clusters) labels[row++] = 0;
    if (row == rows) return false;
  }
}

std::vector<PairConstraint> RandomCannotLinks(int rows, int count, std::uint64_t seed) {
  return TruePairs(BlobLabels(rows, rows), count, seed);
}

std::vector<PairConstraint> OnlyCannotLinks(std::vector<PairConstraint> pairs) {
  std::erase_if(pairs, [](const PairConstraint& pair) { return pair.same; });
  return pairs;
}

TEST(CopKMeans, DoesNotGiveUpWhereRowOrderLeadsToADeadEnd) {
  // Taken in order, rows 0 and 1 go to different clusters, and leave none for row 2.
  const Matrix rows{{0}, {10}, {5}, {0.1}, {9.9}};
  const Labels labels = Must(Cop(rows, {{0, 2, false}, {1, 2, false}}, {.clusters = 2})).assignments.labels;
  EXPECT_EQ(labels[0], labels[1]);
  EXPECT_NE(labels[0], labels[2]);
}

TEST(CopKMeans, SucceedsExactlyWhenSomeLabellingKeepsAllConstraints) {
  constexpr int kRows = 8;
  int satisfiable = 0;
  for (int seed = 0; seed < 200; ++seed) {
    const int clusters = 2 + (seed % 2);
    std::vector<PairConstraint> pairs = RandomCannotLinks(kRows, clusters == 2 ? 7 : 17, seed);
    pairs[0].same = seed % 3 == 0;
    const auto found = Cop(NormalMatrix(kRows, 2, seed), pairs, {.clusters = clusters});
    ASSERT_EQ(found.ok(), Satisfiable(pairs, kRows, clusters)) << seed << found.status();
    EXPECT_TRUE(found.ok() ? CountBroken(pairs, found->assignments.labels) == 0 : IsInvalidArgument(found.status()));
    satisfiable += found.ok() ? 1 : 0;
  }
  EXPECT_THAT(satisfiable, AllOf(testing::Gt(30), testing::Lt(170)));
}

TEST(Backjumping, AgreesWithTryingEverythingAndItsClashIsOne) {
  constexpr int kVertices = 9;
  const akin::Run run;
  for (int seed = 0; seed < 100; ++seed) {
    std::vector<PairConstraint> edges = RandomCannotLinks(kVertices, 20, seed);
    Adjacency graph(kVertices);
    for (const auto& [left, right, same] : edges) {
      if (std::ranges::count(graph[left], right) > 0) continue;
      graph[left].push_back(static_cast<int>(right));
      graph[right].push_back(static_cast<int>(left));
    }
    Effort effort(1'000'000, run);
    const Coloring found = ColorByBackjumping(graph, NormalMatrix(kVertices, 3, seed), effort);
    if (found.outcome == Coloring::Outcome::kColored) {
      EXPECT_EQ(CountBroken(edges, found.colors), 0) << seed;
      continue;
    }
    std::erase_if(edges, [&](const PairConstraint& edge) {
      return std::ranges::count(found.clash, edge.left) + std::ranges::count(found.clash, edge.right) < 2;
    });
    EXPECT_FALSE(Satisfiable(edges, kVertices, 3)) << seed;
  }
}

TEST(CopKMeans, KeepsThousandsOfCannotLinksThatTheDataGivesNoHintOf) {
  const auto pairs = OnlyCannotLinks(TruePairs(BlobLabels(600, 4), 6000, 1));
  EXPECT_EQ(CountBroken(pairs, Must(Cop(NormalMatrix(600, 3, 1), pairs, {.clusters = 4})).assignments.labels), 0);
}

TEST(CopKMeans, FindsAHiddenLabellingThatFewOthersResemble) {
  // With six cannot-links a row, three clusters admit little but the true one, and local moves do not reach it.
  const auto pairs = OnlyCannotLinks(TruePairs(BlobLabels(3000, 3), 13'500, 1));
  const Clustering found = Must(Cop(NormalMatrix(3000, 3, 1), pairs, {.clusters = 3, .restarts = 1}));
  EXPECT_EQ(CountBroken(pairs, found.assignments.labels), 0);
}

TEST(CopKMeans, NamesTheChainOfMustLinksAcrossACannotLink) {
  const std::vector<PairConstraint> pairs = {{7, 3, true}, {3, 5, true}, {5, 9, true}, {3, 1, true}, {7, 9, false}};
  EXPECT_THAT(Cop(NormalMatrix(10, 2, 1), pairs, {.clusters = 3}), Refused(": 7 = 3 = 5 = 9."));
}

TEST(CopKMeans, NamesOnlyTheRowsThatNeedMoreClusters) {
  std::vector<PairConstraint> ring = {{0, 10, false}, {10, 11, false}, {11, 1, false}};  // An even ring, which is fine.
  for (int row = 0; row < 5; ++row) ring.push_back({row, (row + 1) % 5, false});
  ring.push_back({10, 12, false});
  EXPECT_THAT(Cop(NormalMatrix(20, 2, 1), ring, {.clusters = 2}), Refused("2 clusters: 0, 1, 2, 3, 4."));

  const std::vector<PairConstraint> triangle = {
      {1, 2, false}, {2, 3, false}, {3, 4, true}, {4, 1, false}, {1, 8, true}};
  EXPECT_THAT(Cop(NormalMatrix(20, 2, 1), triangle, {.clusters = 2}), Refused("2 clusters: 1, 2, 3 = 4."));
}

TEST(CopKMeans, SaysSoWhenTheSearchRunsOutOfSteps) {
  const auto pairs = OnlyCannotLinks(TruePairs(BlobLabels(600, 4), 6000, 1));
  EXPECT_THAT(Cop(NormalMatrix(600, 3, 1), pairs, {.clusters = 4, .search_steps = 100}),
              FailsWith(absl::StatusCode::kResourceExhausted, "search_steps"));
}

TEST(CopKMeans, ExchangesGroupsThatHoldEachOthersCluster) {
  // Many separate cannot-links, each of which can be kept the right or the wrong way round.
  const Matrix rows = Blobs(400, 2, 2, 20);
  std::vector<PairConstraint> pairs;
  for (int row = 0; row < 400; row += 2) pairs.push_back({row, row + 1, false});
  const ConstrainedOptions options{.clusters = 2, .initial_centers = Matrix{{0, 0}, {0.01, 0.01}}};
  EXPECT_TRUE(SameGroups(Must(Cop(rows, pairs, options)).assignments.labels, BlobLabels(400, 2)));
}

TEST(CopKMeans, ReturnsFewerClustersWhenMustLinksLeaveFewerGroups) {
  const Clustering found = Must(Cop(NormalMatrix(4, 2, 1), {{0, 1, true}, {2, 3, true}}, {.clusters = 3}));
  EXPECT_EQ(found.clusters, 2);
  EXPECT_TRUE(SameGroups(found.assignments.labels, {0, 0, 1, 1}));
  EXPECT_EQ(std::ranges::max(found.assignments.labels), 1);
}

}  // namespace
}  // namespace akin
