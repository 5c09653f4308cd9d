#include "server/engine/questions/sample.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/graph/neighbors.h"

namespace akin {
namespace {

constexpr RowIndex kMostRowsKeptWhole = 12'000;
constexpr RowIndex kUniformRows = 6000;
// A group with one row in 2,000 has about 20 among these.
constexpr RowIndex kSearchedRows = 40'000;
constexpr int kRemoteRounds = 3;
constexpr RowIndex kRemoteRowsPerRound = 200;

}  // namespace

absl::StatusOr<Sample> Sample::Draw(std::shared_ptr<const Points> points, bool cosine, Random random, Run& run) {
  Sample sample;
  sample.points_ = std::move(points);
  const RowIndex rows = sample.points_->rows();
  ASSIGN_OR_RETURN(sample.reduction_, Reduction::Fit(*sample.points_, cosine, random(), run));
  std::vector<RowIndex> drawn = random.Sample(rows, kSearchedRows);
  for (RowIndex last = std::ssize(drawn) - 1; last > 0; --last) std::swap(drawn[last], drawn[random.Below(last + 1)]);
  sample.uniform_rows_ = rows <= kMostRowsKeptWhole ? rows : kUniformRows;
  sample.rows_.assign(drawn.begin(), drawn.begin() + sample.uniform_rows_);
  sample.coordinates_ = sample.reduction_.Apply(*sample.points_, sample.rows_);
  if (!sample.whole()) RETURN_IF_ERROR(sample.AddRemoteRows(std::span(drawn).subspan(sample.uniform_rows_), run));
  for (int place = 0; place < std::ssize(sample.rows_); ++place) sample.places_.emplace(sample.rows_[place], place);
  return sample;
}

absl::Status Sample::AddRemoteRows(std::span<const RowIndex> candidates, Run& run) {
  const FloatMatrix searched = reduction_.Apply(*points_, candidates);
  Eigen::VectorXf distances = NearestAmong(searched, coordinates_, 1).distances;
  for (int round = 0; round < kRemoteRounds; ++round) {
    RETURN_IF_ERROR(run.Check());
    const std::vector<int> farthest = HighestFirst(distances, kRemoteRowsPerRound);
    const FloatMatrix added = SelectRows(searched, farthest);
    coordinates_.conservativeResize(coordinates_.rows() + added.rows(), Eigen::NoChange);
    coordinates_.bottomRows(added.rows()) = added;
    distances = distances.cwiseMin(NearestAmong(searched, added, 1).distances);
    for (const int candidate : farthest) {
      rows_.push_back(candidates[candidate]);
      distances[candidate] = -1;
    }
  }
  return absl::OkStatus();
}

int Sample::PlaceOf(RowIndex row) const {
  const auto found = places_.find(row);
  return found == places_.end() ? -1 : found->second;
}

FloatMatrix Sample::CoordinatesOf(std::span<const RowIndex> rows) const {
  std::vector<RowIndex> outside;
  std::ranges::copy_if(rows, std::back_inserter(outside), [&](RowIndex row) { return PlaceOf(row) < 0; });
  const FloatMatrix read = reduction_.Apply(*points_, outside);
  FloatMatrix coordinates(rows.size(), coordinates_.cols());
  for (RowIndex i = 0, next = 0; i < coordinates.rows(); ++i) {
    const int place = PlaceOf(rows[i]);
    coordinates.row(i) = place < 0 ? read.row(next++) : coordinates_.row(place);
  }
  return coordinates;
}

FloatMatrix SelectRows(const FloatMatrix& matrix, std::span<const int> rows) {
  FloatMatrix selected(rows.size(), matrix.cols());
  for (RowIndex i = 0; i < selected.rows(); ++i) selected.row(i) = matrix.row(rows[i]);
  return selected;
}

std::vector<int> HighestFirst(const Eigen::Ref<const Eigen::VectorXf>& scores, RowIndex count) {
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto before = [&](int left, int right) {
    return std::pair(scores[left], right) > std::pair(scores[right], left);
  };
  count = std::min(count, scores.size());
  std::ranges::nth_element(order, order.begin() + count, before);
  order.resize(count);
  std::ranges::sort(order, before);
  return order;
}

}  // namespace akin
