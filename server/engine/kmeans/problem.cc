#include "server/engine/kmeans/problem.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/random.h"
#include "server/engine/kmeans/center_model.h"

namespace akin {
namespace {

// Zeros are left out, whatever their sign and whether or not they are stored. Abseil's hashes differ between ranks.
std::size_t HashEntry(std::size_t hash, RowIndex column, double value) {
  return value == 0 ? hash : Random(hash + column).Fork(std::bit_cast<std::uint64_t>(value))();
}

std::vector<std::size_t> HashRows(const Points& points, RowRange range) {
  std::vector<std::size_t> hashes(range.count);
  if (points.sparse()) {
    SparseRows scratch;
    const SparseView rows = points.ReadSparse(range, scratch);
    for (RowIndex row = 0; row < range.count; ++row) {
      for (std::int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
        hashes[row] = HashEntry(hashes[row], rows.columns[entry], rows.values[entry]);
      }
    }
    return hashes;
  }
  Matrix scratch;
  const MatrixView rows = points.Read(range, scratch);
  for (RowIndex column = 0; column < rows.cols(); ++column) {
    for (RowIndex row = 0; row < range.count; ++row) hashes[row] = HashEntry(hashes[row], column, rows(row, column));
  }
  return hashes;
}

absl::Status CheckWeights(std::span<const double> weights, const Points& points) {
  const RowIndex rows = points.rows();
  if (!weights.empty() && std::ssize(weights) != rows) {
    return absl::InvalidArgumentError(fmt::format("There are {} weights for {} rows.", weights.size(), rows));
  }
  constexpr double kLargest = 1e30;
  const auto bad = std::ranges::find_if(
      weights, [](double weight) { return std::isnan(weight) || weight < 0 || weight > kLargest; });
  if (bad == weights.end()) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("Row {} has the weight {}. A weight must be a number from 0 to {}.",
                                                Shard::Of(points).first() + (bad - weights.begin()), *bad, kLargest));
}

// Floats keep 7 digits, so the rows must lie more than about a ten-thousandth of their length from their centers.
bool FloatsResolve(const Solution& solution) {
  const double squared_lengths = solution.centers.rowwise().squaredNorm().dot(solution.weights);
  return std::isfinite(solution.objective) && solution.objective > 1e-8 * squared_lengths;
}

}  // namespace

RowIndex CountDistinctRows(const Points& points, std::span<const double> weights, RowIndex enough) {
  constexpr RowIndex kPartRows = 64;
  absl::flat_hash_set<std::size_t> seen;
  for (RowIndex first = 0; first < points.rows() && std::ssize(seen) < enough; first += kPartRows) {
    RowIndex row = first;
    for (const std::size_t hash : HashRows(points, {first, std::min(kPartRows, points.rows() - first)})) {
      if (weights.empty() || weights[row] > 0) seen.insert(hash);
      ++row;
    }
  }
  for (const std::size_t hash : Shard::Of(points).Concatenate(std::vector(seen.begin(), seen.end()))) seen.insert(hash);
  return std::min(enough, std::ssize(seen));
}

absl::Status CheckProblem(const Problem& problem) {
  if (problem.clusters < 1) {
    return absl::InvalidArgumentError(fmt::format("k is {}, but must be at least 1.", problem.clusters));
  }
  if (problem.points.rows() == 0) return absl::InvalidArgumentError("There are no rows to cluster.");
  if (problem.points.columns() == 0) return absl::InvalidArgumentError("There are no columns to cluster by.");
  RETURN_IF_ERROR(CheckWeights(problem.weights, problem.points));
  const RowIndex distinct = CountDistinctRows(problem.points, problem.weights, problem.clusters);
  if (distinct == problem.clusters) return absl::OkStatus();
  if (distinct == 0) return absl::InvalidArgumentError("Every row has the weight 0. Give some row a positive weight.");
  return absl::InvalidArgumentError(
      fmt::format("k is {}, but the data has only {} distinct row{}{}. Ask for at most {}.", problem.clusters, distinct,
                  distinct == 1 ? "" : "s", problem.weights.empty() ? "" : " of positive weight", distinct));
}

absl::Status RowsTooAlike(int clusters) {
  return absl::InvalidArgumentError(fmt::format(
      "k is {}, but the rows differ too little to form that many clusters. Scale the columns, or ask for fewer.",
      clusters));
}

absl::StatusOr<Solution> Solve(const Problem& problem, const Run& run,
                               absl::FunctionRef<absl::StatusOr<Solution>(const PackedRows&)> method) {
  RETURN_IF_ERROR(CheckProblem(problem));
  for (Precision precision = problem.precision;; precision = Precision::kDouble) {
    ASSIGN_OR_RETURN(const auto packed, Pack(problem.points, problem.weights, problem.clusters, precision, run));
    absl::StatusOr<Solution> solution = method(*packed);
    const bool unresolved = solution.ok() ? !FloatsResolve(*solution) : absl::IsFailedPrecondition(solution.status());
    if (unresolved && packed->shape().rounded) continue;
    if (!absl::IsFailedPrecondition(solution.status())) return solution;
    return RowsTooAlike(problem.clusters);
  }
}

CenterClustering ToClustering(Solution solution) {
  CenterClustering clustering;
  clustering.assignments = std::move(solution.assignments);
  clustering.clusters = static_cast<int>(solution.centers.rows());
  clustering.objective = solution.objective;
  clustering.iterations = solution.iterations;
  clustering.model = MakeCenterModel(solution.centers);
  clustering.centers = std::move(solution.centers);
  return clustering;
}

}  // namespace akin
