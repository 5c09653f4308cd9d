#include "server/campaigns/answering.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/campaigns/author.h"
#include "server/common/pages.h"
#include "server/common/timestamps.h"

namespace akin::campaigns {
namespace {

constexpr int kMaxQuestions = 100;
constexpr int kMaxAnswers = 1000;

absl::Status CheckQuestionCount(int count) {
  if (count >= 0 && count <= kMaxQuestions) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("Ask for up to {} questions at a time, not {}.", kMaxQuestions, count));
}

// Adds the questions with their rows' cells, as many as fit in a message.
void ShowQuestions(const StoredTable& table, const std::vector<Question>& questions, std::int64_t expiry,
                   v1::QuestionBatch& batch) {
  constexpr size_t kMaxShownColumns = 1000;
  constexpr size_t kMaxRowBytes = 256 << 10;
  std::vector<int> shown = table.shown_columns();
  shown.resize(std::min(shown.size(), kMaxShownColumns));
  const size_t cell_bytes = std::min<size_t>(16 << 10, kMaxRowBytes / std::max<size_t>(shown.size(), 1));
  const bool hides_ids = table.id_column() && !table.dataset().columns(*table.id_column()).shown();
  const auto show = [&](RowIndex index) {
    v1::Row row = table.ReadRow(index, shown, cell_bytes);
    if (hides_ids) row.clear_id();
    return row;
  };
  size_t bytes = 0;
  for (const Question& question : questions) {
    if (bytes > kMaxPageBytes) break;
    v1::Question& out = *batch.add_questions();
    *out.mutable_left() = show(question.left);
    *out.mutable_right() = show(question.right);
    out.set_check(question.check);
    *out.mutable_lease_expire_time() = TimestampOf(expiry);
    bytes += out.ByteSizeLong();
  }
}

v1::QuestionBatch LeaseBatch(LiveCampaign& campaign, const std::string& annotator, int count) {
  v1::QuestionBatch batch;
  std::vector<Question> questions;
  std::int64_t expiry = 0;
  const std::shared_ptr<const StoredTable> table = campaign.With([&](CampaignState& state) {
    expiry = state.LeaseExpiry();
    questions = state.Lease(annotator, count);
    batch.set_instructions(state.settings.instructions());
    batch.set_state(state.State());
    batch.set_answer_count(state.log.answer_count());
    return state.model.data().table;
  });
  ShowQuestions(*table, questions, expiry, batch);
  return batch;
}

// The entry among `made` that is about the answer's pair, or 0.
std::int64_t EntryOnPair(const ConstraintLog& log, std::span<const std::int64_t> made, const v1::Answer& answer) {
  const auto found = std::ranges::find(made, PairOf(answer.left(), answer.right()),
                                       [&](std::int64_t id) { return PairOf(log.at(id).left, log.at(id).right); });
  return found == made.end() ? 0 : *found;
}

}  // namespace

absl::StatusOr<v1::QuestionBatch> NextQuestions(LiveCampaign& campaign, const v1::NextQuestionsRequest& request) {
  RETURN_IF_ERROR(Author{request.annotator()}.Check());
  RETURN_IF_ERROR(CheckQuestionCount(request.count()));
  return LeaseBatch(campaign, request.annotator(), std::max(request.count(), 1));
}

absl::StatusOr<v1::SubmitAnswersResponse> SubmitAnswers(LiveCampaign& campaign,
                                                        const v1::SubmitAnswersRequest& request) {
  const Author author{request.annotator(), v1::Constraint::SOURCE_ANSWER, request.request_id()};
  RETURN_IF_ERROR(author.Check());
  RETURN_IF_ERROR(CheckQuestionCount(request.next_count()));
  if (request.answers_size() > kMaxAnswers) {
    return absl::InvalidArgumentError(fmt::format("Submit up to {} answers at a time, or import them.", kMaxAnswers));
  }
  v1::SubmitAnswersResponse response;
  RETURN_IF_ERROR(campaign.Amend([&](CampaignState& state) -> absl::Status {
    for (const v1::Answer& answer : request.answers()) RETURN_IF_ERROR(CheckAnswer(state, answer));
    // A repeat is matched pair by pair, so that a request id that is reused by mistake loses no answer.
    const std::span<const std::int64_t> made = state.log.MadeBy(author.name, author.request_id);
    const std::vector<std::int64_t> made_before(made.begin(), made.end());
    for (const v1::Answer& answer : request.answers()) {
      const std::int64_t id = EntryOnPair(state.log, made_before, answer);
      response.add_constraint_ids(id != 0 ? id : author.Say(state, answer.left(), answer.right(), answer.verdict()));
    }
    return absl::OkStatus();
  }));
  if (request.next_count() > 0) *response.mutable_next() = LeaseBatch(campaign, author.name, request.next_count());
  return response;
}

absl::StatusOr<v1::Constraint> UndoAnswer(LiveCampaign& campaign, const v1::UndoAnswerRequest& request) {
  const Author author{request.annotator(), v1::Constraint::SOURCE_ANSWER, request.request_id()};
  RETURN_IF_ERROR(author.Check());
  v1::Constraint retraction;
  RETURN_IF_ERROR(campaign.Amend([&](CampaignState& state) -> absl::Status {
    if (author.IsRepeating(state.log)) {
      retraction = state.log.Describe(state.log.MadeBy(author.name, author.request_id).front());
      return absl::OkStatus();
    }
    const std::int64_t last = state.log.LastAnswerOf(author.name);
    if (last == 0) return absl::FailedPreconditionError(fmt::format("{} has no answer to undo.", author.name));
    retraction = state.log.Describe(author.Replace(state, last, v1::VERDICT_RETRACTED));
    return absl::OkStatus();
  }));
  campaign.With([&](CampaignState& state) {
    if (state.log.VerdictOf(author.name, retraction.left(), retraction.right()) != 0) return;
    // Their other questions may have followed from the answer.
    const bool implied = state.model.loop().Implied(retraction.left(), retraction.right()).has_value();
    state.leases.Renew(author.name, state.LeaseExpiry()) = {{retraction.left(), retraction.right(), implied}};
  });
  return retraction;
}

absl::StatusOr<v1::Constraint> ChangeConstraint(LiveCampaign& campaign, const v1::ChangeConstraintRequest& request) {
  if (request.verdict() < v1::VERDICT_SAME || request.verdict() > v1::VERDICT_RETRACTED) {
    return absl::InvalidArgumentError("The verdict must be same, different, skip or retracted.");
  }
  v1::Constraint changed;
  RETURN_IF_ERROR(campaign.Amend([&](CampaignState& state) -> absl::Status {
    const std::int64_t id = request.constraint_id();
    ASSIGN_OR_RETURN(const v1::Constraint old, state.log.Find(id));
    const Author author{request.annotator().empty() ? "owner" : request.annotator(), old.source(),
                        request.request_id()};
    RETURN_IF_ERROR(author.Check());
    if (std::ranges::count(state.log.MadeBy(author.name, author.request_id), old.replaced_by()) > 0) {
      changed = state.log.Describe(old.replaced_by());
      return absl::OkStatus();
    }
    if (old.replaced_by() != 0) {
      return absl::FailedPreconditionError(
          fmt::format("Constraint {} has been replaced by {}. Change that one.", id, old.replaced_by()));
    }
    if (old.verdict() == v1::VERDICT_RETRACTED) {
      return absl::FailedPreconditionError(fmt::format("Constraint {} is a retraction. Answer the pair again.", id));
    }
    changed = state.log.Describe(author.Replace(state, id, request.verdict()));
    return absl::OkStatus();
  }));
  return changed;
}

}  // namespace akin::campaigns
