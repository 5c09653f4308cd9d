#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "server/engine/questions/row_chooser.h"

namespace akin {

// Plans are made from the first 0, 1, 2, ... answers, and then at ever longer steps, so that their cost per answer
// stays small. Once they are slow, each comes into use a step late, which leaves time to make it in the background.
// The schedule depends on the number of answers alone, so the same answers always meet the same plan.
struct PlanSchedule {
  int in_use = 0;  // The number of answers behind the plan in use.
  int latest = 0;  // The number behind the newest plan, which may be the same one.
  int next = 1;    // When there will be a newer one.

  static PlanSchedule At(int answers);
};

// All that is slow to work out about what to ask, from the answers up to some moment.
class Plan {
 public:
  // Two neighborhoods that may be one cluster, with the odds of that before any answer between them.
  struct Resemblance {
    int first = 0;
    int second = 0;
    float odds = 0;
  };

  Plan(std::shared_ptr<const Geometry> geometry, Knowledge known, const Strategy& strategy,
       const QuestionLoopOptions& options);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const Knowledge& known() const { return known_; }
  const Beliefs& beliefs() const { return beliefs_; }
  const Outlook& outlook() const { return *outlook_; }
  RowChooser& chooser() { return chooser_; }

  // The index of a row in beliefs(), or -1.
  int IndexOf(RowIndex row) const;
  // A member of each neighborhood, by which to find what has become of it.
  const std::vector<int>& witnesses() const { return witnesses_; }
  // Likeliest first, counting the answers between them.
  const std::vector<Resemblance>& resemblances() const { return resemblances_; }
  // Asked rows that may be in the wrong place, most doubtful first.
  const std::vector<int>& doubtful() const { return doubtful_; }

 private:
  std::shared_ptr<const Geometry> geometry_;
  Knowledge known_;
  Beliefs beliefs_;
  Situation situation_;
  std::unique_ptr<Outlook> outlook_;
  RowChooser chooser_;
  absl::flat_hash_map<RowIndex, int> indexes_;
  std::vector<int> witnesses_;
  std::vector<Resemblance> resemblances_;
  std::vector<int> doubtful_;
};

// Up to `count` rows of the sample that `known` does not have, in the sample's order.
std::vector<RowIndex> UnaskedRows(const Sample& sample, const Knowledge& known, RowIndex count);

}  // namespace akin
