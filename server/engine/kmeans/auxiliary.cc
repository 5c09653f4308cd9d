#include "server/engine/kmeans/auxiliary.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/seeding.h"
#include "server/engine/kmeans/solution.h"

namespace akin {

Auxiliary::Auxiliary(const PackedRows& rows, const Matrix& centers)
    : rows_(rows), ceilings_(NearestDistances(rows, centers)), weights_(rows.rows()) {
  for (RowIndex row = 0; row < rows.rows(); ++row) weights_[row] = rows.weight(row);
  costs_ = weights_ * ceilings_;
}

Eigen::VectorXd Auxiliary::Values(const Matrix& candidates) const {
  const auto probe = rows_.Against(candidates);
  return SumBlocks(rows_.rows(), [&](RowRange block) {
    Eigen::VectorXd values = Eigen::VectorXd::Zero(candidates.rows());
    Matrix distances;
    ForEachPart(block, kScreenRows, [&](RowRange part) {
      distances.resize(candidates.rows(), part.count);
      probe->Distances(part, distances);
      const auto ceilings = ceilings_.segment(part.first, part.count).transpose();
      const auto weights = weights_.segment(part.first, part.count).transpose();
      for (RowIndex i = 0; i < values.size(); ++i)
        values[i] += (weights * distances.row(i).array().min(ceilings)).sum();
    });
    return values;
  });
}

Matrix Auxiliary::DrawRows(RowIndex count, Random& random) const {
  std::vector<RowIndex> drawn(count);
  for (RowIndex& row : drawn) row = DrawIndex({costs_.data(), costs_.data() + costs_.size()}, random);
  return rows_.Rows(drawn);
}

// Every row that is off its center, or where that would take too long, a sample of them by w r.
std::vector<RowIndex> Auxiliary::CandidateRows(RowIndex count, Random& random) const {
  const double affordable = 1e9 / rows_.PassCost();
  const auto most = std::max(count, static_cast<RowIndex>(std::clamp(affordable, 64.0, 4096.0)));
  std::vector<std::pair<double, RowIndex>> keyed;
  for (RowIndex row = 0; row < rows_.rows(); ++row) {
    if (costs_[row] > 0) keyed.emplace_back(-std::log(1 - random.Uniform()) / costs_[row], row);
  }
  std::vector<RowIndex> rows(std::min(most, std::ssize(keyed)));
  std::ranges::partial_sort(keyed, keyed.begin() + std::ssize(rows));
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = keyed[i].second;
  return rows;
}

absl::StatusOr<Matrix> Auxiliary::BestRows(RowIndex count, Random& random, const Run& run) const {
  constexpr RowIndex kAtOnce = 32;
  const std::vector<RowIndex> candidates = CandidateRows(count, random);
  std::vector<std::pair<double, RowIndex>> ranked(candidates.size());
  ParallelFor((std::ssize(candidates) + kAtOnce - 1) / kAtOnce, [&](std::int64_t batch) {
    if (run.stopped()) return;
    const RowIndex first = batch * kAtOnce;
    const auto rows = std::span(candidates).subspan(first, std::min(kAtOnce, std::ssize(candidates) - first));
    const Eigen::VectorXd values = Values(rows_.Rows(rows));
    for (RowIndex i = 0; i < values.size(); ++i) ranked[first + i] = {values[i], rows[i]};
  });
  RETURN_IF_ERROR(run.Check());
  std::ranges::sort(ranked);

  std::vector<RowIndex> best;
  std::vector<RowIndex> passed_over;
  std::vector<bool> attracted(rows_.rows());
  for (const auto& [value, row] : ranked) {
    if (std::ssize(best) == count) break;
    (attracted[row] ? passed_over : best).push_back(row);
    if (attracted[row]) continue;
    for (const RowIndex other : AttractedRows(rows_.Row(row))) attracted[other] = true;
  }
  best.insert(best.end(), passed_over.begin(), passed_over.end());
  best.resize(std::min(count, std::ssize(best)));
  return rows_.Rows(best);
}

std::vector<RowIndex> Auxiliary::AttractedRows(const Eigen::RowVectorXd& center) const {
  const Eigen::ArrayXd distances = NearestDistances(rows_, center);
  std::vector<RowIndex> attracted;
  for (RowIndex row = 0; row < rows_.rows(); ++row) {
    if (distances[row] < ceilings_[row] && weights_[row] > 0) attracted.push_back(row);
  }
  return attracted;
}

Eigen::RowVectorXd Auxiliary::Descend(Eigen::RowVectorXd center) const {
  constexpr int kMostSteps = 20;
  std::vector<RowIndex> before;
  for (int step = 0; step < kMostSteps; ++step) {
    std::vector<RowIndex> attracted = AttractedRows(center);
    if (attracted.empty() || attracted == before) break;
    const double total = weights_(attracted).sum();
    center.setZero();
    for (const RowIndex row : attracted) rows_.AddRow(row, weights_[row] / total, center.data());
    before = std::move(attracted);
  }
  return center;
}

}  // namespace akin
