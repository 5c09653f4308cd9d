#include "server/engine/questions/evidence.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "server/engine/questions/tuning.h"

namespace akin {
namespace {

constexpr int kLeastPatience = 3;
// The share of rows that may have needed more questions than patience allows.
constexpr double kLateShare = 0.1;
// A starting cluster is no longer kept apart once this many of its rows were placed elsewhere.
constexpr int kRowsToCoverStart = 4;
// Open groups of this many latest answers are looked at again when a merge makes room for a neighborhood.
constexpr int kReconsideredAnswers = 64;
// Nearly every answer of a campaign, or of a set of labelled rows, names a member of a neighborhood.
constexpr double kLeastAnchoredShare = 0.8;

}  // namespace

void Separation::Add(bool same, bool direct) {
  if (same || direct) {
    net_direct_ += same ? -1 : 1;
  } else {
    ++indirect_;
  }
}

float Separation::value() const {
  return net_direct_ + std::min(tuning::kAllIndirectDenials, tuning::kIndirectDenial * indirect_);
}

float Evidence::SeparationOf(int group, int other) const {
  Separation separation;
  bool ruled = false;
  graph_.ForEachAnswerBetween(group, other, [&](AnswerIndex answer) {
    if (graph_.Weight(answer) != 0) separation.Add(graph_.Weight(answer) > 0, direct_[answer]);
    ruled = ruled || graph_.Weight(answer) < -1;
  });
  return ruled ? std::numeric_limits<float>::infinity() : separation.value();
}

Evidence::Evidence(EvidenceOptions options) : options_(std::move(options)), covered_(options_.starts.size()) {
  for (const RowIndex row : options_.starts) {
    const int node = graph_.AddNode(row);
    founded_.push_back({next_id_++, graph_.node(node).group, node});
  }
  Index();
}

void Evidence::Add(const Answer& answer) {
  const std::optional<Verdict> implied =
      answer.verdict == Verdict::kSkip ? std::nullopt : Implied(answer.left, answer.right);
  const int right = graph_.AddNode(answer.right);
  const int left = graph_.AddNode(answer.left);
  loose_.resize(graph_.nodes());
  if (answer.loose) loose_[left] = loose_[right] = true;
  direct_.push_back(PlaceOf(graph_.node(left).group) >= 0 && PlaceOf(graph_.node(right).group) >= 0);
  if (implied) {
    ++checks_;
    last_check_ = answers();
    contradictions_ += implied == answer.verdict ? 0 : 1;
  } else if (const int group = graph_.node(left).group;
             answer.verdict == Verdict::kSame && !answer.loose && graph_.members(group).size() == 1) {
    const int denials = Denials(group);
    if (denials >= std::ssize(placed_after_)) placed_after_.resize(denials + 1);
    ++placed_after_[denials];
  }
  fruitless_merges_ += direct_.back() && !implied && answer.verdict == Verdict::kDifferent ? 1 : 0;
  const int first_new_group = graph_.groups();
  const std::size_t before = founded_.size();
  graph_.Add(answer);
  if (answer.verdict == Verdict::kSkip) return;
  FollowMerges();
  if (answer.verdict == Verdict::kSame && !answer.loose) RetireIfCovered(answer.left);
  const int reconsidered = founded_.size() < before ? kReconsideredAnswers : 1;
  for (AnswerIndex index = std::max(0, answers() - reconsidered); index < answers(); ++index) {
    FoundIfDistinct(graph_.node(graph_.RightNode(index)).group);
    FoundIfDistinct(graph_.node(graph_.LeftNode(index)).group);
  }
  for (int group = first_new_group; group < graph_.groups(); ++group) FoundIfDistinct(group);
  if (implied || founded_.size() != before || all_known_to_differ_ != true) all_known_to_differ_.reset();
}

bool Evidence::AreScattered(std::span<const Answer> answers) const {
  Evidence trial(options_);
  for (const Answer& answer : answers) trial.Add(answer);
  const AnswerGraph& graph = trial.graph();
  const auto placed = [&](RowIndex row) { return trial.PlaceOf(graph.node(graph.NodeOf(row)).group) >= 0; };
  const auto anchored = std::ranges::count_if(answers, [&](const Answer& answer) {
    return answer.verdict == Verdict::kSkip || placed(answer.left) || placed(answer.right);
  });
  return static_cast<double>(anchored) < kLeastAnchoredShare * static_cast<double>(answers.size());
}

void Evidence::Index() {
  place_.resize(graph_.groups(), -1);
  for (int place = 0; place < std::ssize(founded_); ++place) place_[founded_[place].group] = place;
}

void Evidence::FollowMerges() {
  for (Founded& founded : founded_) {
    if (graph_.members(founded.group).empty()) {
      place_[founded.group] = -1;
      const int absorber = graph_.node(founded.node).group;
      founded.group = PlaceOf(absorber) < 0 ? absorber : -1;
      if (founded.group < 0) continue;
      place_.resize(graph_.groups(), -1);
      place_[absorber] = 0;  // Taken; Index gives the true place.
    }
    founded.node = graph_.members(founded.group).front();
  }
  std::erase_if(founded_, [](const Founded& founded) { return founded.group < 0; });
  Index();
}

int Evidence::Denials(int group) const {
  const auto denies = [&](const auto& entry) { return entry.second < 0 && PlaceOf(entry.first) >= 0; };
  return static_cast<int>(std::ranges::count_if(graph_.NetWeights(graph_.members(group)), denies));
}

bool Evidence::Untouched(int group) const {
  const int node = graph_.members(group).front();
  const auto skipped = [&](AnswerIndex answer) { return graph_.Weight(answer) == 0; };
  return node < std::ssize(options_.starts) && std::ranges::all_of(graph_.node(node).answers, skipped);
}

void Evidence::FoundIfDistinct(int group) {
  if (PlaceOf(group) >= 0 || graph_.members(group).empty()) return;
  const int all = static_cast<int>(founded_.size());
  const int touched = all - UntouchedCount();
  // Such a group was not made by placing a row: it was imported, or broke off a neighborhood.
  const bool established = !loose_[graph_.members(group).front()] &&
                           (graph_.members(group).size() > 1 ||
                            (touched == established_ && !graph_.NetWeights(graph_.members(group)).empty()));
  int needed = options_.exhaustive || established ? touched : all;
  // With all k neighborhoods there, one more means that two others are one, which grows ever harder to believe.
  if (!options_.exhaustive)
    needed = std::min(needed,
                      patience() + (options_.clusters > 0 && touched >= options_.clusters ? 1 + (answers() / 100) : 0));
  if (Denials(group) < needed) return;
  const int node = graph_.members(group).front();
  // What the answers show takes the place, and the id, of what was only guessed.
  const int start =
      touched < all && (options_.exhaustive || established) ? options_.start_of(graph_.node(node).row) : -1;
  founded_.push_back({Retire(start) ? start : next_id_++, group, node});
  std::ranges::sort(founded_, {}, &Founded::id);
  established_ += established ? 1 : 0;

  for (int other = std::ssize(covered_) - 1; other >= 0; --other) {
    if (options_.clusters > 0 && std::ssize(founded_) > options_.clusters) Retire(other);
  }
  Index();
}

int Evidence::UntouchedCount() const {
  return std::ranges::count_if(founded_, [&](const Founded& one) { return Untouched(one.group); });
}

bool Evidence::Retire(int start) {
  const auto found = std::ranges::find(founded_, start, &Founded::id);
  if (found == founded_.end() || !Untouched(found->group)) return false;
  place_[found->group] = -1;
  founded_.erase(found);
  Index();
  return true;
}

void Evidence::RetireIfCovered(RowIndex placed) {
  if (UntouchedCount() == 0) return;
  const int start = options_.start_of(placed);
  if (++covered_[start] >= kRowsToCoverStart) Retire(start);
}

int Evidence::patience() const {
  if (options_.exhaustive) return std::max<int>(1, founded_.size());
  // Rows that were given up on are not counted, so one question more is allowed than nearly all have needed.
  const int rows = std::reduce(placed_after_.begin(), placed_after_.end());
  int later = 0;
  int denials = static_cast<int>(placed_after_.size());
  while (denials > 0 && later + placed_after_[denials - 1] <= kLateShare * (rows + 5))
    later += placed_after_[--denials];
  return std::max<int>(kLeastPatience, denials + 1);
}

bool Evidence::incomplete() const { return options_.clusters == 0 || std::ssize(founded_) < options_.clusters; }

double Evidence::error_rate() const {
  return contradictions_ == 0
             ? 0
             : std::min(0.25, ((tuning::kErrorsPerContradiction * contradictions_) + 2) / (answers() + 20));
}

bool Evidence::AllKnownToDiffer() const {
  const auto denied_by_all = [&](const Founded& one) { return Denials(one.group) + 1 == std::ssize(founded_); };
  if (!all_known_to_differ_) all_known_to_differ_ = std::ranges::all_of(founded_, denied_by_all);
  return *all_known_to_differ_;
}

int Evidence::HomeOf(int group) const {
  if (PlaceOf(group) >= 0 || std::ssize(founded_) != options_.clusters) return PlaceOf(group);
  if (Denials(group) + 1 != options_.clusters || !AllKnownToDiffer()) return -1;
  const auto allows = [&](const Founded& one) { return graph_.NetWeight(group, one.group) == 0; };
  return static_cast<int>(std::ranges::find_if(founded_, allows) - founded_.begin());
}

std::optional<Verdict> Evidence::Implied(RowIndex left, RowIndex right) const {
  if (left == right) return Verdict::kSame;
  if (graph_.NodeOf(left) < 0 || graph_.NodeOf(right) < 0) return std::nullopt;
  const int left_group = graph_.node(graph_.NodeOf(left)).group;
  const int right_group = graph_.node(graph_.NodeOf(right)).group;
  if (left_group == right_group) return Verdict::kSame;
  if (graph_.Denies(left_group, right_group)) return Verdict::kDifferent;
  const int left_home = HomeOf(left_group);
  const int right_home = HomeOf(right_group);
  if (left_home < 0 || right_home < 0 || (PlaceOf(left_group) >= 0 && PlaceOf(right_group) >= 0)) return std::nullopt;
  return left_home == right_home ? Verdict::kSame : Verdict::kDifferent;
}

std::vector<bool> Evidence::Standing() const {
  std::vector<bool> standing(founded_.size(), true);
  RowIndex surplus = options_.clusters > 0 ? std::ssize(founded_) - options_.clusters : 0;
  std::vector<std::pair<std::size_t, int>> smallest;
  smallest.reserve(founded_.size());
  for (const Founded& one : founded_) smallest.emplace_back(graph_.members(one.group).size(), -PlaceOf(one.group));
  std::ranges::sort(smallest);
  for (std::size_t next = 0; surplus > 0 && next < smallest.size(); ++next) {
    const int place = -smallest[next].second;
    const auto admits = [&](const Founded& other) {
      return standing[PlaceOf(other.group)] && PlaceOf(other.group) != place &&
             !graph_.Denies(founded_[place].group, other.group);
    };
    if (std::ranges::none_of(founded_, admits)) continue;
    standing[place] = false;
    --surplus;
  }
  return standing;
}

Knowledge Evidence::KnowStanding() const {
  Knowledge known = Know();
  const std::vector<bool> standing = Standing();
  std::vector<int> places;
  known.clusters.clear();
  for (std::size_t place = 0; place < standing.size(); ++place) {
    places.push_back(standing[place] ? known.neighborhoods() : -1);
    if (standing[place]) known.clusters.push_back(founded_[place].id);
  }
  for (int& place : known.neighborhood) place = place < 0 ? -1 : places[place];
  return known;
}

Knowledge Evidence::Know() const {
  Knowledge known{.answers = answers(),
                  .unused_id = next_id_,
                  .error_rate = error_rate(),
                  .incomplete = incomplete(),
                  .patience = patience()};
  std::vector<int> dense(graph_.groups(), -1);
  for (int node = 0; node < graph_.nodes(); ++node) {
    const int group = graph_.node(node).group;
    if (dense[group] < 0) {
      dense[group] = static_cast<int>(known.neighborhood.size());
      known.neighborhood.push_back(PlaceOf(group));
    }
    known.rows.push_back(graph_.node(node).row);
    known.group.push_back(dense[group]);
  }
  for (const Founded& founded : founded_) known.clusters.push_back(founded.id);
  for (AnswerIndex answer = 0; answer < answers(); ++answer) {
    if (graph_.Weight(answer) == 0) continue;
    known.links.push_back({graph_.LeftNode(answer), graph_.RightNode(answer), graph_.Weight(answer) > 0,
                           !graph_.Overruled(answer), direct_[answer], graph_.answers()[answer].loose});
  }
  return known;
}

}  // namespace akin
