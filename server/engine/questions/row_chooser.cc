#include "server/engine/questions/row_chooser.h"

#include <limits>

namespace akin {

RowChooser::RowChooser(const Situation& situation, const Outlook& outlook, Batching batching)
    : situation_(situation), outlook_(outlook) {
  if (batching != Batching::kTop) return;
  sequence_ = HighestFirst(outlook.Scores(), situation.pool_size());
  for (int& row : sequence_) row += situation.asked();
}

bool RowChooser::Extend() {
  if (std::ssize(sequence_) == situation_.pool_size()) return false;
  if (!sequence_.empty()) {
    if (!ahead_) ahead_ = outlook_.Clone();
    int likeliest = 0;
    ahead_->Chances(sequence_.back()).maxCoeff(&likeliest);
    ahead_->Suppose(sequence_.back(), likeliest);
  }
  Eigen::VectorXf scores = (ahead_ ? *ahead_ : outlook_).Scores();
  for (const int index : sequence_) scores[index - situation_.asked()] = -std::numeric_limits<float>::infinity();
  int best = 0;
  scores.maxCoeff(&best);
  sequence_.push_back(situation_.asked() + best);
  return true;
}

void RowChooser::Prepare(int rows) {
  while (std::ssize(sequence_) < rows && Extend()) {
  }
}

std::vector<int> RowChooser::Choose(int count, absl::FunctionRef<bool(int)> free) {
  std::vector<int> chosen;
  for (int next = 0; std::ssize(chosen) < count && (next < std::ssize(sequence_) || Extend()); ++next) {
    if (free(sequence_[next])) chosen.push_back(sequence_[next]);
  }
  return chosen;
}

}  // namespace akin
