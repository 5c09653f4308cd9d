#include "server/engine/questions/question_loop.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/questions/labelling.h"
#include "server/engine/questions/planner.h"
#include "server/engine/questions/review.h"

namespace akin {
namespace {

class KnowledgeSnapshot final : public LoopSnapshot {
 public:
  KnowledgeSnapshot(std::shared_ptr<const Geometry> geometry, Knowledge known)
      : geometry_(std::move(geometry)), known_(std::move(known)) {}

  absl::StatusOr<Clustering> Cluster(Run& run) const override { return LabelAllRows(*geometry_, known_, run); }

 private:
  std::shared_ptr<const Geometry> geometry_;
  Knowledge known_;
};

absl::StatusOr<const Strategy*> FindStrategy(const std::string& name) {
  const auto found = name.empty() ? Strategies().begin() : std::ranges::find(Strategies(), name, &Strategy::name);
  if (found != Strategies().end()) return &*found;
  return absl::InvalidArgumentError(
      fmt::format("There is no strategy \"{}\". Choose one of: {}.", name, fmt::join(StrategyNames(), ", ")));
}

absl::Status CheckAnswer(const Answer& answer, RowIndex rows) {
  for (const RowIndex row : {answer.left, answer.right}) {
    if (row < 0 || row >= rows) {
      return absl::InvalidArgumentError(fmt::format("There is no row {}: rows run from 0 to {}.", row, rows - 1));
    }
  }
  if (answer.left == answer.right) {
    return absl::InvalidArgumentError(fmt::format("An answer needs two rows, but names row {} twice.", answer.left));
  }
  return answer.annotator >= 0 ? absl::OkStatus() : absl::InvalidArgumentError("Annotators are counted from 0.");
}

}  // namespace

std::vector<std::string> StrategyNames() {
  std::vector<std::string> names;
  for (const Strategy& strategy : Strategies()) names.emplace_back(strategy.name);
  return names;
}

absl::StatusOr<std::unique_ptr<QuestionLoop>> QuestionLoop::Create(std::shared_ptr<const Points> points,
                                                                   const QuestionLoopOptions& options, Run& run) {
  ASSIGN_OR_RETURN(const Strategy* strategy, FindStrategy(options.strategy));
  if (points->rows() == 0 || points->columns() == 0)
    return absl::InvalidArgumentError("There are no rows to ask about.");
  if (options.clusters < 0 || options.clusters > points->rows()) {
    return absl::InvalidArgumentError(fmt::format("Cannot find {} clusters in {} rows. Choose fewer, or leave k out.",
                                                  options.clusters, points->rows()));
  }
  ASSIGN_OR_RETURN(auto geometry, Geometry::Learn(std::move(points), options, run));
  return std::unique_ptr<QuestionLoop>(
      new QuestionLoop(std::make_unique<Planner>(std::move(geometry), *strategy, options)));
}

QuestionLoop::QuestionLoop(std::unique_ptr<Planner> planner) : planner_(std::move(planner)) {}
QuestionLoop::~QuestionLoop() = default;

absl::Status QuestionLoop::Record(const Answer& answer) {
  RETURN_IF_ERROR(CheckAnswer(answer, planner_->geometry()->sample.points().rows()));
  planner_->Record(answer);
  return absl::OkStatus();
}

absl::Status QuestionLoop::Restore(std::span<const Answer> answers, Run& run) {
  for (const Answer& answer : answers)
    RETURN_IF_ERROR(CheckAnswer(answer, planner_->geometry()->sample.points().rows()));
  return planner_->Restore(answers, run);
}

bool QuestionLoop::AreScattered(std::span<const Answer> answers) const {
  return planner_->evidence().AreScattered(answers);
}

std::vector<Question> QuestionLoop::Propose(int count, int annotator, std::span<const Question> outstanding) {
  return count > 0 ? planner_->Propose(count, annotator, outstanding) : std::vector<Question>();
}

std::optional<Verdict> QuestionLoop::Implied(RowIndex left, RowIndex right) const {
  return planner_->evidence().Implied(left, right);
}

std::function<void()> QuestionLoop::TakeBackgroundWork() { return planner_->TakeBackgroundWork(); }
std::vector<Neighborhood> QuestionLoop::Neighborhoods() { return ListNeighborhoods(planner_->evidence()); }
std::vector<RowIndex> QuestionLoop::Anchors() const { return ListAnchors(planner_->evidence()); }
std::vector<Conflict> QuestionLoop::Conflicts() { return ListConflicts(planner_->evidence()); }
std::vector<AnnotatorRecord> QuestionLoop::Annotators() { return RateAnnotators(*planner_); }
LoopProgress QuestionLoop::Progress() { return MeasureProgress(*planner_); }

std::shared_ptr<const LoopSnapshot> QuestionLoop::Snapshot() {
  return std::make_shared<KnowledgeSnapshot>(planner_->geometry(), planner_->evidence().KnowStanding());
}

}  // namespace akin
