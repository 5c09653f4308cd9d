#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "server/engine/questions/estimator.h"

namespace akin {

// Keeps the evidence, and the plans that its answers call for. A plan is made when it is first needed.
class Planner {
 public:
  Planner(std::shared_ptr<const Geometry> geometry, const Strategy& strategy, QuestionLoopOptions options);

  void Record(const Answer& answer);
  absl::Status Restore(std::span<const Answer> answers, const Run& run);
  std::vector<Question> Propose(int count, int annotator, std::span<const Question> outstanding);
  std::function<void()> TakeBackgroundWork();

  const std::shared_ptr<const Geometry>& geometry() const { return geometry_; }
  const Evidence& evidence() const { return evidence_; }
  // The plan in use.
  Plan& plan() { return PlanAfter(PlanSchedule::At(evidence_.answers()).in_use); }
  // The plan that is made from this many of the first answers.
  Plan& PlanAfter(int answers);
  Estimator Estimate() { return {geometry_->sample, evidence_, plan(), coordinates_}; }

 private:
  class PendingPlan;

  Evidence NoEvidence() const;
  void Schedule(const Evidence& evidence);

  std::shared_ptr<const Geometry> geometry_;
  const Strategy& strategy_;
  QuestionLoopOptions options_;
  Evidence evidence_;
  std::map<int, std::shared_ptr<PendingPlan>> plans_;
  int last_handed_out_ = -1;
  Estimator::CoordinateCache coordinates_;
};

}  // namespace akin
