#include "server/engine/questions/proposer.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "server/engine/questions/tuning.h"

namespace akin {
namespace {

// A row that was skipped this often is left to the model.
constexpr int kMostSkips = 2;
// Rows left open by older answers, as by an import, wait until there is nothing better to ask.
constexpr int kRecentAnswers = 1024;
// Whoever gave one of this many latest answers counts as being at work.
constexpr int kAnswersOfActiveAnnotators = 30;
// A neighborhood is shown by one of its earliest rows.
constexpr std::size_t kEligibleMembers = 24;

constexpr double kNever = std::numeric_limits<double>::infinity();

class Proposer {
 public:
  Proposer(const ProposalRequest& request, const Sample& sample, const Evidence& evidence, Plan& plan,
           const Estimator& estimator)
      : request_(request),
        sample_(sample),
        evidence_(evidence),
        graph_(evidence.graph()),
        plan_(plan),
        estimator_(estimator),
        batch_(graph_, request.outstanding) {
    const auto latest = std::span(graph_.answers()).last(std::min(kAnswersOfActiveAnnotators, evidence.answers()));
    others_can_check_ = std::ranges::any_of(
        latest, [&](const Answer& answer) { return answer.annotator != request.annotator && !answer.ruling; });
  }

  std::vector<Question> Propose() {
    FinishRecentRows();
    if (evidence_.error_rate() > 0) CheckDoubtfulRows(evidence_.error_rate(), tuning::kRowDoubt, request_.count);
    const int surplus =
        std::min<int>(evidence_.neighborhoods().size(), plan_.known().neighborhoods()) - request_.clusters;
    if (request_.clusters > 0 && surplus > 0) {
      AskAboutMerges(0, std::max(evidence_.error_rate(), tuning::kSuspectedErrorRate), tuning::kMergeDoubt / 3,
                     surplus);
    }
    // A cluster left in two halves doubles the questions about it, so a long campaign can afford to be surer.
    const double least_doubt =
        tuning::kMergeDoubt / (1 + std::pow(std::min(evidence_.answers(), 500) / tuning::kMergeDoubtAnswers, 2));
    AskAboutMerges(LeastMergeOdds(), evidence_.error_rate(), least_doubt, request_.count);
    if (OccasionalCheckIsDue()) {
      const int room = Room();
      if (request_.clusters == 0) AskAboutMerges(kNever, tuning::kSuspectedErrorRate, tuning::kMergeSuspicion, 1);
      if (Room() == room) CheckDoubtfulRows(tuning::kSuspectedErrorRate, tuning::kRowSuspicion, 1);
    }
    StartRows();
    if (batch_.questions().empty()) AskWhatIsLeft();
    return batch_.questions();
  }

 private:
  int Room() const { return request_.count - static_cast<int>(batch_.questions().size()); }
  int GroupAt(int place) const { return evidence_.neighborhoods()[place].group; }

  // Many clusters have too many pairs to ask about, so merges that come to nothing get a share of the questions.
  double LeastMergeOdds() const {
    if (evidence_.fruitless_merges() > tuning::kFreeMerges + (tuning::kMergeShare * evidence_.answers())) return kNever;
    // Rows that lie far apart can be meant as one cluster, so in time every pair is asked about.
    const RowIndex count = std::ssize(evidence_.neighborhoods());
    if (count * (count - 1) <= evidence_.answers()) return 0;
    return tuning::kLeastMergeOdds / (1 + (evidence_.answers() / tuning::kMergeHalvingAnswers));
  }

  // The most trusted members first.
  std::vector<int> Representatives(int group) const {
    const auto members = graph_.members(group).first(std::min(kEligibleMembers, graph_.members(group).size()));
    Eigen::VectorXf trust(members.size());
    for (RowIndex i = 0; i < trust.size(); ++i) trust[i] = estimator_.Trust(members[i]);
    std::vector<int> order = HighestFirst(trust, trust.size());
    for (int& i : order) i = members[i];
    return order;
  }

  // Whether the annotator gave the latest answer that ties `node` to `group`, which a check would test.
  bool WouldCheckOwnAnswer(int node, int group) const {
    const auto& answers = graph_.node(node).answers;
    const auto latest = std::find_if(answers.rbegin(), answers.rend(), [&](AnswerIndex answer) {
      return graph_.Weight(answer) != 0 && graph_.node(graph_.OtherEnd(answer, node)).group == group;
    });
    const AnswerIndex tested = latest == answers.rend() ? answers.back() : *latest;
    return graph_.answers()[tested].annotator == request_.annotator;
  }

  // Asks `row` against the best member of `group` that it has not met. A check is asked only if `may_check`.
  bool Ask(RowIndex row, int group, bool may_check) {
    const int node = graph_.NodeOf(row);
    for (const int member : Representatives(group)) {
      if (node >= 0 && (member == node || graph_.Asked(node, member))) continue;
      const RowIndex right = graph_.node(member).row;
      const bool check = evidence_.Implied(row, right).has_value();
      if (check && (!may_check || (others_can_check_ && WouldCheckOwnAnswer(node, group)))) return false;
      return batch_.Add({row, right, check});
    }
    return false;
  }

  bool AskBetween(int group, int other, bool may_check) {
    if (graph_.members(group).size() > graph_.members(other).size()) std::swap(group, other);
    int skips = 0;
    for (const int node : Representatives(group)) {
      skips += graph_.node(node).skips;
      if (skips >= kMostSkips * std::ssize(graph_.members(group))) return false;
      if (Ask(graph_.node(node).row, other, may_check)) return true;
    }
    return false;
  }

  // The papers' strategies know only the neighborhoods that answers have made, and need one to begin with.
  bool MayAskAgainst(int place) const {
    const auto untouched = [&](const Evidence::Founded& one) { return evidence_.Untouched(one.group); };
    return !request_.exhaustive || !evidence_.Untouched(GroupAt(place)) ||
           (place == 0 && std::ranges::all_of(evidence_.neighborhoods(), untouched));
  }

  // Asks an open group against its likeliest neighborhood. Unless `thorough`, it waits while other questions
  // stand in the way of that one, rather than try unlikely neighborhoods.
  void Continue(int group, bool thorough) {
    const auto members = graph_.members(group);
    const AnswerGraph::Node& first = graph_.node(members.front());
    if (evidence_.PlaceOf(group) >= 0 || first.skips >= kMostSkips || batch_.Placing(first.row)) return;
    const bool erring = evidence_.error_rate() > 0;
    if (!erring && evidence_.HomeOf(group) >= 0) return;
    const Eigen::ArrayXf chances = estimator_.Posterior(members, evidence_.error_rate());
    const bool contested =
        std::ranges::any_of(first.answers, [&](AnswerIndex answer) { return graph_.Overruled(answer); });
    if (!contested && evidence_.HomeOf(group) >= 0 && chances.maxCoeff() > 1 - tuning::kRowDoubt) return;
    const std::vector<int> likeliest = HighestFirst(chances.matrix(), chances.size());
    for (const int place : likeliest) {
      const bool may_check = (erring || contested) && place == likeliest.front();
      if (!MayAskAgainst(place) || (!may_check && graph_.Denies(group, GroupAt(place)))) continue;
      if (AskBetween(group, GroupAt(place), may_check)) return;

      if (!may_check && !thorough && first.skips == 0) return;
    }
  }

  void FinishRecentRows() {
    absl::flat_hash_set<int> seen;
    const AnswerIndex oldest =
        std::max(0, evidence_.answers() -
                        std::min(kRecentAnswers, 8 * (request_.count + static_cast<int>(request_.outstanding.size()))));
    for (AnswerIndex answer = evidence_.answers() - 1; answer >= oldest && Room() > 0; --answer) {
      const int group = graph_.node(graph_.LeftNode(answer)).group;
      if (evidence_.PlaceOf(group) < 0 && seen.insert(group).second) Continue(group, request_.exhaustive);
    }
  }

  // Checks come more rarely with each one that passes.
  bool OccasionalCheckIsDue() const {
    if (evidence_.error_rate() > 0 || request_.exhaustive || evidence_.answers() < tuning::kFirstCheck) return false;
    if (std::ranges::any_of(request_.outstanding, &Question::check)) return false;
    return evidence_.answers() - evidence_.last_check() > tuning::kCheckEvery * (1 + (evidence_.checks() / 4.0));
  }

  void CheckDoubtfulRows(double error_rate, double least_doubt, int most) {
    for (const int node : plan_.doubtful()) {
      if (Room() == 0 || most == 0) return;
      const AnswerGraph::Node& row = graph_.node(node);
      const int home = evidence_.HomeOf(row.group);
      if (home < 0 || row.skips >= kMostSkips) continue;
      if (1 - estimator_.Posterior(std::span(&node, 1), error_rate)[home] < least_doubt) continue;
      most -= Ask(row.row, GroupAt(home), true) ? 1 : 0;
    }
  }

  // Asks whether two neighborhoods are one: those that no answer parts, if the odds are at least `least_odds`, and
  // as a check those whose odds, with answers that err at `error_rate`, are still `least_doubt`.
  void AskAboutMerges(double least_odds, double error_rate, double least_doubt, int most) {
    for (const Plan::Resemblance& pair : plan_.resemblances()) {
      if (Room() == 0 || most == 0) return;
      const int first = estimator_.PlaceOf(pair.first);
      const int second = estimator_.PlaceOf(pair.second);
      if (first < 0 || second < 0 || first == second || !MayAskAgainst(first) || !MayAskAgainst(second)) continue;
      if (pair.odds < std::min(least_odds, least_doubt)) continue;
      const float separation = evidence_.SeparationOf(GroupAt(first), GroupAt(second));
      const bool denied = separation > 0 || graph_.Denies(GroupAt(first), GroupAt(second));
      if (denied ? pair.odds * std::exp(-AnswerStrength(error_rate) * separation) < least_doubt
                 : pair.odds < least_odds)
        continue;
      most -= AskBetween(GroupAt(first), GroupAt(second), true) ? 1 : 0;
    }
  }

  void Start(RowIndex row) {
    const Eigen::ArrayXf chances = estimator_.Prior(row);
    for (const int place : HighestFirst(chances.matrix(), request_.exhaustive ? chances.size() : 1)) {
      if (MayAskAgainst(place) && Ask(row, GroupAt(place), false)) return;
    }
  }

  bool Free(RowIndex row) const { return graph_.NodeOf(row) < 0 && !batch_.Placing(row); }

  void StartRows() {
    if (Room() == 0 || request_.clusters == 1) return;
    const std::vector<RowIndex>& rows = plan_.beliefs().rows();
    for (const int index : plan_.chooser().Choose(Room(), [&](int index) { return Free(rows[index]); }))
      Start(rows[index]);
    // The pool is used up: by a great many annotators, or because only twins of asked rows are left.
    if (Room() > 0) AskAboutMerges(0, 0, kNever, request_.count);
    for (RowIndex row = 0; Room() > 0 && row < sample_.points().rows(); ++row) {
      if (Free(row)) Start(row);
    }
  }

  void AskWhatIsLeft() {
    for (int group = 0; group < graph_.groups() && Room() > 0; ++group) {
      if (!graph_.members(group).empty()) Continue(group, true);
    }
    const int places = static_cast<int>(evidence_.neighborhoods().size());
    for (int first = 0; first < places; ++first) {
      for (int second = first + 1; second < places && Room() > 0; ++second) {
        if (!graph_.Denies(GroupAt(first), GroupAt(second))) AskBetween(GroupAt(first), GroupAt(second), false);
      }
    }
    if (batch_.questions().empty() && request_.outstanding.empty() && std::exchange(others_can_check_, false))
      Propose();
  }

  const ProposalRequest& request_;
  const Sample& sample_;
  const Evidence& evidence_;
  const AnswerGraph& graph_;
  Plan& plan_;
  const Estimator& estimator_;
  OpenQuestions batch_;
  bool others_can_check_ = false;
};

}  // namespace

std::vector<Question> ProposeQuestions(const ProposalRequest& request, const Sample& sample, const Evidence& evidence,
                                       Plan& plan, const Estimator& estimator) {
  return Proposer(request, sample, evidence, plan, estimator).Propose();
}

}  // namespace akin
