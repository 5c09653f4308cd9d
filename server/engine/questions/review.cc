#include "server/engine/questions/review.h"

#include <algorithm>
#include <cmath>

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

double Accuracy(const Plan& plan, RowIndex rows) {
  const Knowledge& known = plan.known();
  const RowIndex asked = std::ssize(known.rows);
  const auto pool = plan.beliefs().chances().bottomRows(plan.beliefs().chances().rows() - asked);
  const double unasked = pool.rows() > 0 ? pool.rowwise().maxCoeff().mean() : 1;
  return ((unasked * (rows - asked)) + asked) / rows;
}

}  // namespace

std::vector<Neighborhood> ListNeighborhoods(const Evidence& evidence) {
  const AnswerGraph& graph = evidence.graph();
  std::vector<Neighborhood> neighborhoods;
  const auto join = [&](int place, int group) {
    for (const int node : graph.members(group)) neighborhoods[place].rows.push_back(graph.node(node).row);
  };
  for (const Evidence::Founded& founded : evidence.neighborhoods()) {
    neighborhoods.push_back({.id = founded.id, .cluster = founded.id});
    if (!evidence.Untouched(founded.group)) join(evidence.PlaceOf(founded.group), founded.group);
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
  for (AnnotatorRecord& record : records) record.error_rate = record.overruled / std::max(1.0, 1.0 * record.answers);
  return records;
}

LoopProgress MeasureProgress(Planner& planner) {
  LoopProgress progress{.answers = planner.evidence().answers()};
  for (const Neighborhood& neighborhood : ListNeighborhoods(planner.evidence())) {
    ++progress.neighborhoods;
    progress.placed_rows += std::ssize(neighborhood.rows);
  }
  const Plan& plan = planner.plan();
  const int planned = plan.known().answers;
  const int earlier = PlanSchedule::At(std::max(0, planned - std::clamp(planned / 10, 10, 500))).latest;
  progress.movement = planned == 0 ? 1 : Movement(planner.PlanAfter(earlier), plan);
  progress.accuracy = Accuracy(plan, planner.geometry()->sample.points().rows());
  return progress;
}

}  // namespace akin
