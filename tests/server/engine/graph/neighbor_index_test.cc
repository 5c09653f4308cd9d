#include "server/engine/graph/neighbor_index.h"

#include <algorithm>

#include "server/engine/core/parallel.h"
#include "tests/server/engine/graph/shapes.h"
#include "tests/support/status.h"

namespace akin {
namespace {

constexpr NeighborIndexOptions kAlwaysApproximate = {.count = 10, .exact_rows = 0};

// Against distances that are computed here, on every tenth row.
double RecallOf(const Neighbors& found, const FloatMatrix& rows) {
  double hits = 0;
  double listed = 0;
  for (RowIndex row = 0; row < rows.rows(); row += 10) {
    const Eigen::VectorXf distances = (rows.rowwise() - rows.row(row)).rowwise().squaredNorm();
    Eigen::VectorXf sorted = distances;
    std::nth_element(sorted.begin(), sorted.begin() + found.rows.cols(), sorted.end());
    for (const std::int32_t other : found.rows.row(row)) {
      hits += other != row && distances[other] <= sorted[found.rows.cols()] ? 1 : 0;
      ++listed;
    }
  }
  return hits / listed;
}

TEST(NeighborIndexTest, RecallHoldsWithAndWithoutStructure) {
  akin::Run run;
  for (const Shapes& shapes : {RoundGroups(6000, 8, 20, 8), RoundGroups(6000, 48, 1, 0), TwoRings(6000, 1)}) {
    const FloatMatrix rows = shapes.values.cast<float>();
    EXPECT_GE(RecallOf(Must(ApproximateNeighbors(rows, kAlwaysApproximate, run)), rows), 0.95) << rows.cols();
  }
}

TEST(NeighborIndexTest, SmallDataIsSearchedExactly) {
  akin::Run run;
  const FloatMatrix rows = NormalMatrix(700, 30, 1).cast<float>();
  EXPECT_EQ(RecallOf(Must(ApproximateNeighbors(rows, {}, run)), rows), 1);
}

TEST(NeighborIndexTest, ScansFewCellsOfGroupedData) {
  akin::Run run;
  const FloatMatrix rows = RoundGroups(6000, 8, 20, 8).values.cast<float>();
  EXPECT_LT(Must(NeighborIndex::Build(rows, kAlwaysApproximate, run)).scanned_share(), 0.1);
}

TEST(NeighborIndexTest, ResultIsTheSameOnAnyNumberOfThreads) {
  akin::Run run;
  const FloatMatrix rows = NormalMatrix(5000, 12, 1).cast<float>();
  Neighbors found[2];
  for (const int threads : {1, 2}) {
    WithThreads(threads, [&] { found[threads - 1] = Must(ApproximateNeighbors(rows, kAlwaysApproximate, run)); });
  }
  EXPECT_EQ(found[0].rows, found[1].rows);
  EXPECT_EQ(found[0].distances, found[1].distances);
}

TEST(NeighborIndexTest, CopiesListEachOtherAndNeverThemselves) {
  akin::Run run;
  const FloatMatrix rows = NormalMatrix(3, 4, 1).cast<float>().replicate(200, 1);
  const Neighbors found = Must(ApproximateNeighbors(rows, kAlwaysApproximate, run));
  EXPECT_EQ(found.distances.maxCoeff(), 0);
  EXPECT_EQ(RecallOf(found, rows), 1);
}

}  // namespace
}  // namespace akin
