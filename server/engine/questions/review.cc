#include "server/engine/questions/review.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "server/engine/questions/labelling.h"

namespace akin {
namespace {

// The net weight by which the answers about the lesser known of an answer's rows, without it, tie that row to the
// other's group.
std::int64_t SupportWithout(const AnswerGraph& graph, AnswerIndex answer) {
  int node = graph.LeftNode(answer);
  int other = graph.RightNode(answer);
  if (graph.node(node).answers.size() > graph.node(other).answers.size()) std::swap(node, other);
  std::int64_t support = -graph.Weight(answer);
  for (const AnswerIndex each : graph.node(node).answers) {
    if (graph.node(graph.OtherEnd(each, node)).group == graph.node(other).group) support += graph.Weight(each);
  }
  return support;
}

// The share of the rows of both plans that they label differently.
double Movement(const Plan& earlier, const Plan& later) {
  const Labels before = LabelBelievedRows(earlier.known(), earlier.beliefs()).labels;
  const Labels after = LabelBelievedRows(later.known(), later.beliefs()).labels;
  double common = 0;
  double moved = 0;
  for (int index = 0; index < std::ssize(before); ++index) {
    const int now = later.IndexOf(earlier.beliefs().rows()[index]);
    if (now < 0) continue;
    ++common;
    moved += before[index] != after[now] ? 1 : 0;
  }
  return moved / common;
}

// Chances raised to `power` and scaled to sum to 1 again: at the likeliest, or at `place` if that is not negative.
double Tempered(const Eigen::ArrayXf& chances, float power, int place) {
  const Eigen::ArrayXf tempered = Softmax(power * chances.log());
  return place < 0 ? tempered.maxCoeff() : tempered[place];
}

// The power of the model's chances that best predicts the placed rows, each of which the model has left out.
float CalibratingPower(const Plan& plan) {
  constexpr int kRowsThatSuffice = 300;
  const Knowledge& known = plan.known();
  const int rows = static_cast<int>(known.rows.size());
  // Without its only row, a neighborhood cannot be predicted.
  std::vector<int> sizes(known.neighborhoods());
  for (int row = 0; row < rows; ++row) {
    if (known.NeighborhoodOf(row) >= 0) ++sizes[known.NeighborhoodOf(row)];
  }
  std::pair<double, float> best = {-1e300, 1};
  for (const float power : {0.4F, 0.55F, 0.75F, 1.0F, 1.3F, 1.7F, 2.2F, 3.0F}) {
    double likelihood = -2 * std::pow(std::log(power), 2);
    for (int row = 0; row < rows; row += 1 + (rows / kRowsThatSuffice)) {
      const int place = known.NeighborhoodOf(row);
      if (place >= 0 && sizes[place] > 1)
        likelihood += std::log(0.01 + Tempered(plan.beliefs().chances().row(row), power, place));
    }
    best = std::max(best, {likelihood, power});
  }
  return best.second;
}

double Accuracy(const Plan& plan, RowIndex rows) {
  constexpr RowIndex kRowsThatSuffice = 1000;
  constexpr double kDoubtWithoutAnswers = 0.35;
  constexpr double kAnswersToHalveDoubt = 5;
  const RowIndex asked = std::ssize(plan.known().rows);
  const RowIndex judged = std::min(kRowsThatSuffice, std::ssize(plan.beliefs().rows()) - asked);
  const float power = CalibratingPower(plan);
  double unasked = 0;
  for (RowIndex row = asked; row < asked + judged; ++row)
    unasked += Tempered(plan.beliefs().chances().row(row), power, -1) / judged;
  // The model cannot know that the clusters it sees are not the ones meant, until answers have borne it out.
  const double unproven = kDoubtWithoutAnswers / (1 + (std::ssize(plan.known().links) / kAnswersToHalveDoubt));
  const double placed = std::min<double>(asked, plan.known().links.size());
  return (1 - unproven) * (1 - plan.known().error_rate / 2) * ((unasked > 0 ? unasked : 1) * (rows - placed) + placed) /
         rows;
}

// For each answer that placed its left row, the chance that it is wrong, given the model, the other answers about
// that row, and each annotator's error rate. Any other answer is wrong if it is overruled.
std::vector<double> ChancesOfError(const AnswerGraph& graph, const Plan& plan,
                                   std::span<const AnnotatorRecord> records) {
  std::vector<double> wrong(graph.answers().size());
  for (AnswerIndex answer = 0; answer < std::ssize(wrong); ++answer) wrong[answer] = graph.Overruled(answer) ? 1 : 0;
  const Knowledge& known = plan.known();
  for (int node = 0; node < std::ssize(known.rows); ++node) {
    std::vector<std::pair<AnswerIndex, int>> placing;
    std::map<int, double> support;  // The log of how much the answers favor each neighborhood that they name.
    for (const AnswerIndex answer : graph.node(node).answers) {
      if (answer >= known.answers || graph.LeftNode(answer) != node || std::abs(graph.Weight(answer)) != 1) continue;
      const int place = known.NeighborhoodOf(graph.RightNode(answer));
      if (place < 0) continue;
      placing.emplace_back(answer, place);
      support[place] += graph.Weight(answer) * AnswerStrength(records[graph.answers()[answer].annotator].error_rate);
    }
    // Something is set aside for a cluster that has no neighborhood yet.
    const auto weight = [&](int place) {
      return plan.beliefs().chances()(node, place) * std::exp(std::min(support[place], 200.0));
    };
    double total = 1.02;
    for (const auto& [place, unused] : support) total += weight(place) - plan.beliefs().chances()(node, place);
    for (const auto& [answer, place] : placing) {
      if (!graph.Overruled(answer))
        wrong[answer] = graph.Weight(answer) > 0 ? 1 - (weight(place) / total) : weight(place) / total;
    }
  }
  return wrong;
}

}  // namespace

std::vector<RowIndex> ListAnchors(const Evidence& evidence) {
  const std::vector<bool> standing = evidence.Standing();
  std::vector<RowIndex> rows;
  for (const Evidence::Founded& founded : evidence.neighborhoods()) {
    if (standing[evidence.PlaceOf(founded.group)]) rows.push_back(evidence.graph().node(founded.node).row);
  }
  return rows;
}

std::vector<Neighborhood> ListNeighborhoods(const Evidence& evidence) {
  const AnswerGraph& graph = evidence.graph();
  const std::vector<bool> standing = evidence.Standing();
  std::vector<Neighborhood> neighborhoods;
  const auto join = [&](int place, int group) {
    for (const int node : graph.members(group)) neighborhoods[place].rows.push_back(graph.node(node).row);
  };
  for (const Evidence::Founded& founded : evidence.neighborhoods()) {
    neighborhoods.push_back({.id = founded.id, .cluster = founded.id});
    if (standing[evidence.PlaceOf(founded.group)] && !evidence.Untouched(founded.group))
      join(evidence.PlaceOf(founded.group), founded.group);
  }
  for (int group = 0; group < graph.groups(); ++group) {
    if (graph.members(group).empty() || evidence.PlaceOf(group) >= 0) continue;
    if (const int home = evidence.HomeOf(group); home >= 0) join(home, group);
  }
  std::erase_if(neighborhoods, [](const Neighborhood& one) { return one.rows.empty(); });
  return neighborhoods;
}

std::vector<Conflict> ListConflicts(const Evidence& evidence) {
  const AnswerGraph& graph = evidence.graph();
  std::vector<Conflict> conflicts;
  for (AnswerIndex answer = 0; answer < evidence.answers(); ++answer) {
    if (!graph.Overruled(answer)) continue;
    const int left = graph.node(graph.LeftNode(answer)).group;
    const int right = graph.node(graph.RightNode(answer)).group;
    const bool settled = left == right || graph.NetWeight(left, right) < 0;
    conflicts.push_back({answer, graph.ChainAgainst(answer), settled});
  }
  return conflicts;
}

std::vector<AnnotatorRecord> RateAnnotators(Planner& planner) {
  const AnswerGraph& graph = planner.evidence().graph();
  std::vector<AnnotatorRecord> records;
  for (AnswerIndex answer = 0; answer < std::ssize(graph.answers()); ++answer) {
    const int annotator = graph.answers()[answer].annotator;
    if (annotator >= std::ssize(records)) records.resize(annotator + 1);
    if (graph.Weight(answer) == 0) continue;
    ++records[annotator].answers;
    records[annotator].overruled += graph.Overruled(answer) ? 1 : 0;
    records[annotator].checked += graph.Overruled(answer) || SupportWithout(graph, answer) != 0 ? 1 : 0;
  }
  // Checks find only some of the errors. Starting from those, a few rounds of EM add the likely others.
  for (AnnotatorRecord& record : records)
    record.error_rate = std::min(0.45, record.overruled / std::max(1.0, 1.0 * record.answers));
  for (int round = 0; round < 3 && planner.evidence().error_rate() > 0; ++round) {
    const std::vector<double> wrong = ChancesOfError(graph, planner.plan(), records);
    for (AnnotatorRecord& record : records) record.error_rate = 0;
    for (AnswerIndex answer = 0; answer < std::ssize(wrong); ++answer) {
      AnnotatorRecord& record = records[graph.answers()[answer].annotator];
      record.error_rate += wrong[answer] / std::max(1, record.answers);
    }
  }
  return records;
}

LoopProgress MeasureProgress(Planner& planner) {
  LoopProgress progress{.answers = planner.evidence().answers()};
  for (const Neighborhood& neighborhood : ListNeighborhoods(planner.evidence())) {
    ++progress.neighborhoods;
    progress.placed_rows += std::ssize(neighborhood.rows);
  }
  const Plan& plan = planner.plan();
  const std::vector<Answer>& answers = planner.evidence().graph().answers();
  int earlier = plan.known().answers;
  for (int window = std::clamp(earlier / 10, 10, 500); window > 0 && earlier > 0;) {
    window -= answers[--earlier].verdict == Verdict::kSkip ? 0 : 1;
  }
  progress.movement =
      plan.known().links.empty() ? 1 : Movement(planner.PlanAfter(PlanSchedule::At(earlier).latest), plan);
  progress.accuracy = Accuracy(plan, planner.geometry()->sample.points().rows());
  return progress;
}

}  // namespace akin
