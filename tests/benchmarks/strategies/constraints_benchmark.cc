// Times the constrained methods on generated clusters, on one thread, and prints a Markdown table.
//
//   constraints_benchmark ROWS COLUMNS CLUSTERS CONSTRAINTS NAMED_ROWS
//
// The constraints are random pairs among the first NAMED_ROWS rows, answered from the true clusters.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>

#include "proto/status/macros.h"
#include "server/engine/constraints/constrained_kmeans.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/kmeans.h"
#include "server/engine/metrics/agreement.h"
#include "server/engine/questions/question_loop.h"
#include "tests/server/engine/constraints/true_pairs.h"
#include "tests/server/engine/kmeans/samples.h"

namespace akin {
namespace {

absl::StatusOr<Clustering> Guided(std::shared_ptr<const Points> points, std::span<const PairConstraint> pairs,
                                  int clusters, Run& run) {
  std::vector<Answer> answers;
  for (const auto& [left, right, same] : pairs)
    answers.push_back({left, right, same ? Verdict::kSame : Verdict::kDifferent});
  ASSIGN_OR_RETURN(const auto loop, QuestionLoop::Create(std::move(points), {.clusters = clusters}, run));
  RETURN_IF_ERROR(loop->Restore(answers, run));
  return loop->Snapshot()->Cluster(run);
}

void TimeMethods(RowIndex rows, int columns, int clusters, int constraints, RowIndex named_rows) {
  // The clusters overlap a little, so that constraints have something to correct.
  const auto points =
      std::make_shared<DensePoints<float>>(Blobs(rows, columns, clusters, 4 / std::sqrt(columns)).cast<float>());
  const Labels truth = BlobLabels(rows, clusters);
  const std::vector<PairConstraint> pairs = TruePairs(BlobLabels(named_rows, clusters), constraints, 1);
  const auto report = [&](std::string_view name, const std::function<absl::StatusOr<Clustering>()>& method) {
    const auto started = std::chrono::steady_clock::now();
    const absl::StatusOr<Clustering> found = method();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
    if (!found.ok()) return fmt::print("| {} | {:.2f} | {} |\n", name, taken.count(), found.status().ToString());
    fmt::print("| {} | {:.2f} | {:.3f} | {} |\n", name, taken.count(),
               MeasureAgreement(truth, found->assignments.labels).ari, CountBroken(pairs, found->assignments.labels));
    std::fflush(stdout);
  };
  Run run;
  const ConstrainedOptions options{.clusters = clusters};
  fmt::print("| Method | Seconds | ARI | Broken |\n| --- | --- | --- | --- |\n");
  report("kmeans", [&] { return KMeans(*points, {.clusters = clusters, .restarts = options.restarts}, run); });
  report("cop-kmeans", [&] { return CopKMeans(*points, pairs, options, run); });
  report("pck-means", [&] { return PckMeans(*points, pairs, options, run); });
  report("mpck-means", [&] { return MpckMeans(*points, pairs, options, run); });
  report("guided", [&] { return Guided(points, pairs, clusters, run); });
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
