#include "server/campaigns/leases.h"

#include <algorithm>

#include "server/campaigns/constraint_log.h"

namespace akin {
namespace {

auto IsAbout(RowIndex left, RowIndex right) {
  return
      [pair = PairOf(left, right)](const Question& question) { return PairOf(question.left, question.right) == pair; };
}

}  // namespace

void Leases::Expire(std::int64_t now_micros) {
  std::erase_if(holders_, [&](const auto& holder) { return holder.second.expiry_micros <= now_micros; });
}

std::vector<Question>& Leases::Renew(const std::string& annotator, std::int64_t expiry_micros) {
  Holder& holder = holders_[annotator];
  holder.expiry_micros = expiry_micros;
  return holder.questions;
}

bool Leases::Holds(const std::string& annotator, RowIndex left, RowIndex right) const {
  const auto found = holders_.find(annotator);
  return found != holders_.end() && std::ranges::any_of(found->second.questions, IsAbout(left, right));
}

void Leases::Release(RowIndex left, RowIndex right) {
  for (auto& [annotator, holder] : holders_) std::erase_if(holder.questions, IsAbout(left, right));
}

std::vector<Question> Leases::Outstanding() const {
  std::vector<Question> all;
  for (const auto& [annotator, holder] : holders_) {
    all.insert(all.end(), holder.questions.begin(), holder.questions.end());
  }
  return all;
}

}  // namespace akin
