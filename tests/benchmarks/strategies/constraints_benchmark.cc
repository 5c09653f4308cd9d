// Times the constrained methods on generated clusters, on one thread, and prints a Markdown table.
//
//   constraints_benchmark ROWS COLUMNS CLUSTERS CONSTRAINTS NAMED_ROWS
//
// The constraints are random pairs among the first NAMED_ROWS rows, answered from the true clusters.
#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <string>

#include "server/engine/core/parallel.h"
#include "server/engine/metrics/agreement.h"
#include "tests/benchmarks/strategies/constrained_methods.h"
#include "tests/server/engine/constraints/true_pairs.h"
#include "tests/server/engine/kmeans/samples.h"

namespace akin {
namespace {

void TimeMethods(RowIndex rows, int columns, int clusters, int constraints, RowIndex named_rows) {
  // The clusters overlap a little, so that constraints have something to correct.
  const auto points =
      std::make_shared<DensePoints<float>>(Blobs(rows, columns, clusters, 4 / std::sqrt(columns)).cast<float>());
  const Labels truth = BlobLabels(rows, clusters);
  const std::vector<PairConstraint> pairs = TruePairs(BlobLabels(named_rows, clusters), constraints, 1);
  fmt::print("| Method | Seconds | ARI | Broken |\n| --- | --- | --- | --- |\n");
  for (const std::string_view method : kConstrainedMethods) {
    const auto started = std::chrono::steady_clock::now();
    const Labels labels = ClusterWith(method, points, pairs, {.clusters = clusters}).value().assignments.labels;
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
    fmt::print("| {} | {:.2f} | {:.3f} | {} |\n", method, taken.count(), MeasureAgreement(truth, labels).ari,
               CountBroken(pairs, labels));
  }
}

}  // namespace
}  // namespace akin

int main(int count, char** arguments) {
  if (count != 6) {
    fmt::print(stderr, "Usage: constraints_benchmark ROWS COLUMNS CLUSTERS CONSTRAINTS NAMED_ROWS\n");
    return 2;
  }
  const auto number = [&](int place) { return std::stoi(arguments[place]); };
  akin::WithThreads(1, [&] { akin::TimeMethods(number(1), number(2), number(3), number(4), number(5)); });
}
