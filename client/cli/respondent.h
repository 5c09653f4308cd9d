#pragma once

#include <memory>

#include "client/cli/session.h"

namespace akin::cli {

enum class Reply { kSame, kDifferent, kSkip, kUndo, kQuit };

// Whoever answers on standard input.
class Respondent {
 public:
  virtual ~Respondent() = default;

  // Puts the batch's first question. The end of input is kQuit, and Ctrl-C is CANCELLED.
  virtual absl::StatusOr<Reply> Ask(const v1::QuestionBatch& batch) = 0;
};

// Is shown a line of JSON, and answers with a word.
std::unique_ptr<Respondent> MakeProgramRespondent(Session& session);
// Is shown the rows side by side, and answers with a key.
std::unique_ptr<Respondent> MakePersonRespondent(Session& session, const std::string& campaign);

}  // namespace akin::cli
