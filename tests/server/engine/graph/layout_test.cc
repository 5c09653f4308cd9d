#include "server/engine/core/parallel.h"
#include "server/engine/graph/point_layout.h"
#include "tests/server/engine/graph/shapes.h"
#include "tests/support/status.h"

namespace akin {
namespace {

FloatMatrix PositionsOf(const Points& points, const GraphOptions& options) {
  Run run;
  return Must(
      Must(PointLayout::Fit(points, options, run)).Locate(points, Random(0).Sample(points.rows(), points.rows()), run));
}

// No two principal components keep 20 groups in 30 dimensions apart.
TEST(LayoutTest, ManyGroupsStayApartInTheSampleAndOutsideIt) {
  akin::Run run;
  const Shapes groups = RoundGroups(3000, 30, 20, 9);
  const Neighbors nearest = Must(NearestNeighbors(PositionsOf(groups.points(), {.max_rows = 1500}), 10, run));
  int strangers = 0;
  for (RowIndex row = 0; row < 3000; ++row)
    strangers += groups.truth[nearest.rows(row, 9)] != groups.truth[row] ? 1 : 0;
  EXPECT_LT(strangers, 15);
}

TEST(LayoutTest, PositionsAreTheSameOnAnyNumberOfThreads) {
  FloatMatrix positions[2];
  for (const int threads : {1, 2}) {
    WithThreads(threads, [&] { positions[threads - 1] = PositionsOf(TwoRings(2500, 1).points(), {}); });
  }
  EXPECT_EQ(positions[0], positions[1]);
}

TEST(LayoutTest, TinyAndConstantDataGetFinitePositions) {
  for (const Matrix& values : {NormalMatrix(1, 3, 1), NormalMatrix(2, 1, 1), Matrix(Matrix::Zero(50, 100))}) {
    const FloatMatrix positions = PositionsOf(DensePoints<double>(values), {});
    EXPECT_EQ(positions.cols(), 2);
    EXPECT_TRUE(positions.allFinite());
  }
}

}  // namespace
}  // namespace akin
