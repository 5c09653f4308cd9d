#include "server/engine/questions/row_chooser.h"

#include <algorithm>
#include <limits>

#include "server/engine/kmeans/seeding.h"
#include "server/engine/questions/matching.h"

namespace akin {
namespace {

constexpr int kFutures = 20;
// Matching takes about the fourth power of a batch's size, so a larger batch is made of several.
constexpr int kMostMatchedRows = 16;

}  // namespace

RowChooser::RowChooser(const Situation& situation, const Outlook& outlook, Batching batching)
    : situation_(situation), outlook_(outlook) {
  // Where all futures are the same, the batch that matches them is that future itself.
  const int futures = batching == Batching::kMatching && outlook.DependsOnAnswers() ? kFutures : 1;
  for (int future = 0; future < futures; ++future) futures_.push_back({.random = situation.random.Fork(~future)});
  if (batching != Batching::kTop) return;
  futures_[0].rows = HighestFirst(outlook.Scores(), situation.pool_size());
  for (int& row : futures_[0].rows) row += situation.asked();
}

bool RowChooser::Extend(Future& future) const {
  if (std::ssize(future.rows) == situation_.pool_size()) return false;
  if (!future.rows.empty()) {
    if (!future.ahead) future.ahead = outlook_.Clone();
    const Eigen::ArrayXd chances = future.ahead->Chances(future.rows.back()).cast<double>();
    const RowIndex drawn = DrawIndex(std::span(chances.data(), chances.size()), future.random);
    future.ahead->Suppose(future.rows.back(), static_cast<int>(drawn));
  }
  Eigen::VectorXf scores = (future.ahead ? *future.ahead : outlook_).Scores();
  for (const int index : future.rows) scores[index - situation_.asked()] = -std::numeric_limits<float>::infinity();
  int best = 0;
  scores.maxCoeff(&best);
  future.rows.push_back(situation_.asked() + best);
  return true;
}

void RowChooser::Prepare(int rows) {
  for (Future& future : futures_) FirstFree(future, rows, [](int /*index*/) { return true; });
}

std::vector<int> RowChooser::FirstFree(Future& future, int count, absl::FunctionRef<bool(int)> free) const {
  std::vector<int> chosen;
  for (int next = 0; std::ssize(chosen) < count && (next < std::ssize(future.rows) || Extend(future)); ++next) {
    if (free(future.rows[next])) chosen.push_back(future.rows[next]);
  }
  return chosen;
}

std::vector<int> RowChooser::MatchFutures(int count, absl::FunctionRef<bool(int)> free) {
  std::vector<int> indexes;
  std::vector<RowIndex> rows;
  std::vector<std::vector<int>> sets;
  for (Future& future : futures_) {
    for (int& member : sets.emplace_back(FirstFree(future, count, free))) {
      const auto place = std::ranges::find(indexes, member) - indexes.begin();
      if (place == std::ssize(indexes)) {
        indexes.push_back(member);
        rows.push_back(situation_.beliefs.rows()[member]);
      }
      member = static_cast<int>(place);
    }
  }
  if (std::ssize(indexes) <= count) return indexes;
  std::vector<int> batch = MatchBatch(situation_.geometry.sample.CoordinatesOf(rows), sets, count);
  for (int& member : batch) member = indexes[member];
  return batch;
}

std::vector<int> RowChooser::Choose(int count, absl::FunctionRef<bool(int)> free) {
  if (futures_.size() == 1 || count == 1) return FirstFree(futures_[0], count, free);
  std::vector<int> chosen;
  std::vector<bool> taken(situation_.beliefs.rows().size());
  while (std::ssize(chosen) < count) {
    const std::vector<int> part = MatchFutures(std::min(kMostMatchedRows, count - static_cast<int>(chosen.size())),
                                               [&](int index) { return !taken[index] && free(index); });
    if (part.empty()) break;
    for (const int index : part) taken[index] = true;
    chosen.insert(chosen.end(), part.begin(), part.end());
  }
  return chosen;
}

}  // namespace akin
