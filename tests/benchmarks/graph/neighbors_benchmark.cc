// Times the approximate neighbor graph on one thread, and measures its recall on 2,000 rows:
// neighbors_benchmark ROWS COLUMNS GROUPS. The groups are standard normal, with centers of deviation 2.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <string>

#include "server/engine/core/parallel.h"
#include "server/engine/graph/neighbor_index.h"
#include "tests/support/random_matrix.h"

namespace akin {
namespace {

void Measure(RowIndex count, int columns, int groups) {
  constexpr int kNeighbors = 15;
  const FloatMatrix centers = 2 * NormalMatrix(groups, columns, 1).cast<float>();
  FloatMatrix rows = NormalMatrix(count, columns, 2).cast<float>();
  for (RowIndex row = 0; row < count; ++row) rows.row(row) += centers.row(row % groups);
  const std::vector<RowIndex> sample = Random(3).Sample(count, 2000);
  const FloatMatrix queries = rows(sample, Eigen::all);

  Run run;
  const std::clock_t start = std::clock();
  const Neighbors found = ApproximateNeighbors(rows, {.count = kNeighbors}, run).value();
  const std::clock_t middle = std::clock();
  const Neighbors truth = NearestAmong(queries, rows, kNeighbors + 1);
  const std::clock_t end = std::clock();
  double hits = 0;
  for (RowIndex i = 0; i < queries.rows(); ++i) {
    hits += (found.distances.row(sample[i]).array() <= truth.distances(i, kNeighbors)).cast<double>().sum();
  }
  const auto sampled = static_cast<double>(sample.size());
  fmt::print("{:.2f} s, recall {:.3f}; the exact search would take {:.1f} s\n",
             static_cast<double>(middle - start) / CLOCKS_PER_SEC, hits / kNeighbors / sampled,
             static_cast<double>((end - middle) * count) / CLOCKS_PER_SEC / sampled);
}

}  // namespace
}  // namespace akin

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  akin::WithThreads(1, [&] { akin::Measure(std::stoll(argv[1]), std::stoi(argv[2]), std::stoi(argv[3])); });
}
