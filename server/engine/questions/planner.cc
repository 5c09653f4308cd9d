#include "server/engine/questions/planner.h"

#include <array>
#include <mutex>
#include <optional>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/questions/proposer.h"

namespace akin {

class Planner::PendingPlan {
 public:
  PendingPlan(const Planner& planner, Knowledge known)
      : geometry_(planner.geometry_),
        strategy_(planner.strategy_),
        options_(planner.options_),
        known_(std::move(known)) {}

  // Safe to call from many threads. It works on its own thread alone, so that it never waits for those of a job.
  Plan& Get() {
    const std::lock_guard lock(mutex_);
    if (!plan_) WithThreads(1, [&] { plan_.emplace(geometry_, known_, strategy_, options_); });
    return *plan_;
  }

 private:
  std::shared_ptr<const Geometry> geometry_;
  const Strategy& strategy_;
  QuestionLoopOptions options_;
  Knowledge known_;
  std::mutex mutex_;
  std::optional<Plan> plan_;
};

Planner::Planner(std::shared_ptr<const Geometry> geometry, const Strategy& strategy, QuestionLoopOptions options)
    : geometry_(std::move(geometry)), strategy_(strategy), options_(std::move(options)), evidence_(NoEvidence()) {}

Evidence Planner::NoEvidence() const {
  const auto start_of = [geometry = geometry_](RowIndex row) {
    return LocatedRows(*geometry, std::span(&row, 1)).StartLabel(0);
  };
  return Evidence({options_.clusters, geometry_->starts, start_of, strategy_.exhaustive});
}

void Planner::Schedule(const Evidence& evidence) {
  plans_[evidence.answers()] = std::make_shared<PendingPlan>(*this, evidence.Know());
}

void Planner::Record(const Answer& answer) {
  evidence_.Add(answer);
  const PlanSchedule schedule = PlanSchedule::At(evidence_.answers());
  if (schedule.latest != evidence_.answers()) return;
  Schedule(evidence_);
  // The one before the plan in use tells how much the clustering moves.
  plans_.erase(plans_.begin(), plans_.lower_bound(PlanSchedule::At(schedule.in_use - 1).latest));
  coordinates_.clear();
}

absl::Status Planner::Restore(std::span<const Answer> answers, const Run& run) {
  const auto unchanged = std::ranges::mismatch(answers, evidence_.graph().answers()).in1 - answers.begin();
  plans_.erase(plans_.upper_bound(static_cast<int>(unchanged)), plans_.end());
  last_handed_out_ = -1;
  evidence_ = NoEvidence();
  const PlanSchedule schedule = PlanSchedule::At(static_cast<int>(answers.size()));
  for (const Answer& answer : answers) {
    evidence_.Add(answer);
    const int count = evidence_.answers();
    if ((count == schedule.in_use || count == schedule.latest) && !plans_.contains(count)) Schedule(evidence_);
    if (count % kBlockRows == 0) RETURN_IF_ERROR(run.Check());
  }
  return absl::OkStatus();
}

Plan& Planner::PlanAfter(int answers) {
  if (!plans_.contains(answers)) {
    Evidence earlier = NoEvidence();
    for (const Answer& answer : std::span(evidence_.graph().answers()).first(answers)) earlier.Add(answer);
    Schedule(earlier);
  }
  return plans_.at(answers)->Get();
}

std::vector<Question> Planner::Propose(int count, int annotator, std::span<const Question> outstanding) {
  const ProposalRequest request{count, annotator, outstanding, options_.clusters, strategy_.exhaustive};
  std::vector<Question> questions;
  WithThreads(1, [&] { questions = ProposeQuestions(request, geometry_->sample, evidence_, plan(), Estimate()); });
  return questions;
}

std::function<void()> Planner::TakeBackgroundWork() {
  const PlanSchedule schedule = PlanSchedule::At(evidence_.answers());
  if (schedule.latest == schedule.in_use || std::exchange(last_handed_out_, schedule.latest) == schedule.latest)
    return nullptr;
  // Work that waits in a queue keeps no plan alive that has since been dropped.
  const std::array<std::weak_ptr<PendingPlan>, 2> wanted = {plans_.at(schedule.in_use), plans_.at(schedule.latest)};
  return [wanted] {
    for (const std::weak_ptr<PendingPlan>& each : wanted) {
      if (const std::shared_ptr<PendingPlan> plan = each.lock()) plan->Get();
    }
  };
}

}  // namespace akin
