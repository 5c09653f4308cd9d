#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "server/engine/questions/answer.h"

namespace akin {

// Who holds which questions. Leases live in memory alone: an answer counts without one.
class Leases {
 public:
  // Ends the leases of annotators who have not been heard from in time.
  void Expire(std::int64_t now_micros);
  // The annotator's questions, in the order to be asked, now theirs until `expiry_micros`.
  std::vector<Question>& Renew(const std::string& annotator, std::int64_t expiry_micros);
  bool Holds(const std::string& annotator, RowIndex left, RowIndex right) const;
  // Ends every lease on this pair.
  void Release(RowIndex left, RowIndex right);
  void ReleaseAll(const std::string& annotator) { holders_.erase(annotator); }
  std::vector<Question> Outstanding() const;

 private:
  struct Holder {
    std::vector<Question> questions;
    std::int64_t expiry_micros = 0;
  };

  std::map<std::string, Holder> holders_;
};

}  // namespace akin
