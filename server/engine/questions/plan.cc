#include "server/engine/questions/plan.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/engine/core/product.h"
#include "server/engine/questions/tuning.h"

namespace akin {
namespace {

constexpr int kFirstSlowPlan = 256;
constexpr int kLongestStep = 500;
constexpr RowIndex kFirstPoolRows = 600;
constexpr RowIndex kMostPoolRows = 7000;
constexpr RowIndex kMostFreshRows = 2000;
constexpr RowIndex kMostDoubts = 256;

int StepAfter(int answers) {
  return answers < kFirstSlowPlan ? std::max(1, answers / 32) : std::min(kLongestStep, answers / 8);
}

// The pool grows with the answers, and on long data takes in rows from outside the sample, new for each plan.
// It leaves out the twins of asked rows, which have nothing to teach.
std::vector<RowIndex> DrawPool(const Geometry& geometry, const Knowledge& known, Random random) {
  const Sample& sample = geometry.sample;
  std::vector<RowIndex> pool = UnaskedRows(
      sample, known,
      std::min<RowIndex>(kMostPoolRows, kFirstPoolRows + (known.answers < kFirstSlowPlan ? 0 : 3 * known.answers)));
  std::vector<bool> seen(sample.rows().size());
  for (const RowIndex row : known.rows) {
    if (const int place = sample.PlaceOf(row); place >= 0) seen[geometry.first_twins[place]] = true;
  }
  std::erase_if(pool, [&](RowIndex row) { return seen[geometry.first_twins[sample.PlaceOf(row)]]; });
  if (sample.whole() || known.answers < kFirstSlowPlan) return pool;
  const absl::flat_hash_set<RowIndex> asked(known.rows.begin(), known.rows.end());
  for (const RowIndex row :
       random.Sample(sample.points().rows(), std::min<RowIndex>(kMostFreshRows, known.answers / 2))) {
    if (sample.PlaceOf(row) < 0 && !asked.contains(row)) pool.push_back(row);
  }
  return pool;
}

// Two neighborhoods resemble each other as far as the same rows could be in either.
std::vector<Plan::Resemblance> FindResemblances(const Knowledge& known, const Beliefs& beliefs, bool clusters_known) {
  const FloatMatrixView chances(beliefs.chances().data(), beliefs.chances().cols(), beliefs.chances().rows());
  const FloatMatrix overlap = Product(chances, chances, Transposed::kRight);
  const int count = known.neighborhoods();
  std::vector<Separation> separations(count * count);
  for (const Knowledge::Link& link : known.links) {
    const auto [first, second] = std::minmax({known.NeighborhoodOf(link.left), known.NeighborhoodOf(link.right)});
    if (first >= 0) separations[(first * count) + second].Add(link.same, link.direct);
  }
  const Eigen::VectorXf sizes = overlap.rowwise().sum();
  const float strength = AnswerStrength(std::max(known.error_rate, tuning::kSuspectedErrorRate));
  const float scale = clusters_known ? tuning::kMergeOddsWithK : tuning::kMergeOdds;
  std::vector<Plan::Resemblance> pairs;
  std::vector<float> likelihoods;
  for (int first = 0; first < count; ++first) {
    for (int second = first + 1; second < count; ++second) {
      const float shared = overlap(first, second) / std::sqrt(sizes[first] * sizes[second]);
      pairs.push_back(
          {first, second, scale * shared + static_cast<float>(tuning::kBaseMergeOdds) / (count * (count - 1))});
      likelihoods.push_back(std::log(pairs.back().odds) - (strength * separations[(first * count) + second].value()));
    }
  }
  std::vector<Plan::Resemblance> likeliest;
  for (const int pair : HighestFirst(Eigen::VectorXf::Map(likelihoods.data(), std::ssize(likelihoods)), kMostDoubts)) {
    likeliest.push_back(pairs[pair]);
  }
  return likeliest;
}

std::vector<int> FindDoubtful(const Knowledge& known, const Beliefs& beliefs) {
  const float strength = AnswerStrength(std::max(known.error_rate, tuning::kSuspectedErrorRate));
  FloatMatrix logs = beliefs.chances().topRows(known.rows.size()).log();
  for (const Knowledge::Link& link : known.links) {
    for (const auto& [row, other] : {std::pair(link.left, link.right), std::pair(link.right, link.left)}) {
      if (known.NeighborhoodOf(other) >= 0) logs(row, known.NeighborhoodOf(other)) += link.same ? strength : -strength;
    }
  }
  Eigen::VectorXf doubts(logs.rows());
  for (int row = 0; row < logs.rows(); ++row) {
    const Eigen::ArrayXf chances = Softmax(logs.row(row));
    doubts[row] = known.NeighborhoodOf(row) >= 0 ? 1 - chances[known.NeighborhoodOf(row)] : 1 - chances.maxCoeff();
  }
  return HighestFirst(doubts, std::min(kMostDoubts, (doubts.array() > tuning::kRowDoubt / 2).count()));
}

}  // namespace

PlanSchedule PlanSchedule::At(int answers) {
  PlanSchedule schedule;
  while (schedule.next <= answers) {
    schedule.in_use = schedule.next < kFirstSlowPlan ? schedule.next : schedule.latest;
    schedule.latest = schedule.next;
    schedule.next += StepAfter(schedule.next);
  }
  return schedule;
}

Plan::Plan(std::shared_ptr<const Geometry> geometry, Knowledge known, const Strategy& strategy,
           const QuestionLoopOptions& options)
    : geometry_(std::move(geometry)),
      known_(std::move(known)),
      beliefs_(*geometry_, known_, DrawPool(*geometry_, known_, Random(options.seed).Fork(~known_.answers))),
      situation_{*geometry_, known_, beliefs_, Random(options.seed).Fork(known_.answers)},
      outlook_(strategy.assess(situation_)),
      chooser_(situation_, *outlook_, options.batching),
      witnesses_(known_.neighborhoods()),
      resemblances_(FindResemblances(known_, beliefs_, options.clusters > 0)),
      doubtful_(FindDoubtful(known_, beliefs_)) {
  indexes_.reserve(beliefs_.rows().size());
  for (int index = 0; index < std::ssize(beliefs_.rows()); ++index) indexes_.emplace(beliefs_.rows()[index], index);
  for (int row = situation_.asked() - 1; row >= 0; --row) {
    if (known_.NeighborhoodOf(row) >= 0) witnesses_[known_.NeighborhoodOf(row)] = row;
  }
  if (known_.answers >= kFirstSlowPlan) chooser_.Prepare(StepAfter(known_.answers));
}

int Plan::IndexOf(RowIndex row) const {
  const auto found = indexes_.find(row);
  return found == indexes_.end() ? -1 : found->second;
}

std::vector<RowIndex> UnaskedRows(const Sample& sample, const Knowledge& known, RowIndex count) {
  const absl::flat_hash_set<RowIndex> asked(known.rows.begin(), known.rows.end());
  std::vector<RowIndex> rows;
  for (const RowIndex row : sample.rows()) {
    if (std::ssize(rows) == count) break;
    if (!asked.contains(row)) rows.push_back(row);
  }
  return rows;
}

}  // namespace akin
