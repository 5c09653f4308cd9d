#include "server/campaigns/history.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "server/common/pages.h"
#include "server/common/timestamps.h"
#include "server/results/export_writer.h"

namespace akin::campaigns {
namespace {

v1::Constraint DescribeEntry(const ConstraintLog& log, std::int64_t id, const std::set<std::int64_t>& overruled) {
  v1::Constraint constraint = log.Describe(id);
  constraint.set_overruled(overruled.contains(id));
  return constraint;
}

// VERDICT_SAME is "same".
std::string LastWord(const std::string& enum_name) {
  return absl::AsciiStrToLower(enum_name.substr(enum_name.rfind('_') + 1));
}

std::string_view StatusWord(const v1::Constraint& constraint) {
  if (constraint.replaced_by() != 0) return "replaced";
  if (constraint.overruled()) return "overruled";
  return constraint.verdict() == v1::VERDICT_SAME || constraint.verdict() == v1::VERDICT_DIFFERENT ? "holds" : "";
}

}  // namespace

absl::StatusOr<v1::ListConstraintsResponse> ListConstraints(LiveCampaign& campaign,
                                                            const v1::ListConstraintsRequest& request) {
  const std::string listing = request.parent() + (request.newest_first() ? "/constraints backwards" : "/constraints");
  ASSIGN_OR_RETURN(const Page page, Page::Of(listing, request.page_token(), request.page_size(), 1000, 10000));
  return campaign.With([&](const CampaignState& state) -> absl::StatusOr<v1::ListConstraintsResponse> {
    // A page's position is the id of the last entry before it, which later answers do not shift.
    const std::int64_t end = state.model.last_id() + 1;
    const int step = request.newest_first() ? -1 : 1;
    const std::int64_t before = request.newest_first() && page.position() == 0 ? end : std::min(page.position(), end);
    std::vector<LogEntry> entries;
    for (std::int64_t id = before + step; id > 0 && id < end && std::ssize(entries) <= page.size(); id += step) {
      const LogEntry& entry = state.log.at(id);
      if (request.annotator().empty() || entry.annotator == request.annotator()) entries.push_back(entry);
    }
    const std::set<std::int64_t> overruled = state.model.OverruledIds();
    const auto describe = [&](const LogEntry& entry) -> absl::StatusOr<v1::Constraint> {
      return DescribeEntry(state.log, entry.id, overruled);
    };
    v1::ListConstraintsResponse response;
    ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                     page.FillById(entries, describe, *response.mutable_constraints()));
    return response;
  });
}

absl::Status ExportConstraints(LiveCampaign& campaign, std::span<const campaign_store::ClusterName> names,
                               const v1::ExportConstraintsRequest& request, Sender<v1::ExportChunk> send) {
  std::vector<v1::Constraint> constraints;
  const std::shared_ptr<const StoredTable> table = campaign.With([&](const CampaignState& state) {
    const std::set<std::int64_t> overruled = state.model.OverruledIds();
    for (std::int64_t id = 1; id <= state.model.last_id(); ++id) {
      constraints.push_back(DescribeEntry(state.log, id, overruled));
    }
    return state.model.data().table;
  });
  std::vector<std::string> columns = {"left", "right", "verdict", "annotator", "time", "source", "id", "status"};
  const size_t pair_columns = columns.size();
  const std::optional<int> id_column = table->id_column();
  if (id_column) columns.insert(columns.end(), {"left_id", "right_id"});
  if (!names.empty()) columns.emplace_back("label");
  ExportWriter writer(request.format(), columns, send);
  const auto write_id = [&](RowIndex row) { writer.Text(table->ReadStrings(*id_column, {row, 1}).front()); };
  for (const v1::Constraint& constraint : constraints) {
    if (!request.history() && StatusWord(constraint) != "holds") continue;
    writer.Integer(constraint.left());
    writer.Integer(constraint.right());
    writer.Text(LastWord(Verdict_Name(constraint.verdict())));
    writer.Text(constraint.annotator());
    writer.Text(google::protobuf::util::TimeUtil::ToString(constraint.create_time()));
    writer.Text(LastWord(v1::Constraint::Source_Name(constraint.source())));
    writer.Integer(constraint.id());
    writer.Text(StatusWord(constraint));
    if (id_column) {
      write_id(constraint.left());
      write_id(constraint.right());
    }
    if (!names.empty()) writer.Missing();
    RETURN_IF_ERROR(writer.EndRow());
  }
  for (const campaign_store::ClusterName& name : names) {
    writer.Integer(name.row);
    for (size_t column = 1; column < pair_columns; ++column) writer.Missing();
    if (id_column) {
      write_id(name.row);
      writer.Missing();
    }
    writer.Text(name.name);
    RETURN_IF_ERROR(writer.EndRow());
  }
  return writer.Finish();
}

absl::StatusOr<v1::ListConflictsResponse> ListConflicts(LiveCampaign& campaign,
                                                        const v1::ListConflictsRequest& request) {
  ASSIGN_OR_RETURN(const Page page,
                   Page::Of(request.parent() + "/conflicts", request.page_token(), request.page_size()));
  return campaign.With([&](const CampaignState& state) {
    std::vector<Conflict> conflicts = state.model.loop().Conflicts();
    std::ranges::sort(conflicts, {}, &Conflict::overruled);
    const std::vector<std::int64_t>& ids = state.model.answer_ids();
    const auto describe = [&](std::int64_t index) {
      v1::Conflict message;
      *message.mutable_overruled() = state.log.Describe(ids[conflicts[index].overruled]);
      message.mutable_overruled()->set_overruled(true);
      for (const AnswerIndex link : conflicts[index].chain) *message.add_chain() = state.log.Describe(ids[link]);
      message.set_settled(conflicts[index].settled);
      return message;
    };
    v1::ListConflictsResponse response;
    response.set_next_page_token(page.FillByIndex(std::ssize(conflicts), describe, *response.mutable_conflicts()));
    return response;
  });
}

absl::StatusOr<v1::ListAnnotatorsResponse> ListAnnotators(LiveCampaign& campaign,
                                                          const v1::ListAnnotatorsRequest& request) {
  ASSIGN_OR_RETURN(const Page page,
                   Page::Of(request.parent() + "/annotators", request.page_token(), request.page_size()));
  return campaign.With([&](const CampaignState& state) {
    std::vector<AnnotatorRecord> records = state.model.loop().Annotators();
    records.resize(state.log.annotators().size());
    const auto describe = [&](std::int64_t number) {
      v1::Annotator annotator;
      annotator.set_name(state.log.annotators()[number]);
      annotator.set_answer_count(records[number].answers);
      annotator.set_checked_count(records[number].checked);
      annotator.set_overruled_count(records[number].overruled);
      annotator.set_estimated_error_rate(records[number].error_rate);
      return annotator;
    };
    v1::ListAnnotatorsResponse response;
    response.set_next_page_token(page.FillByIndex(std::ssize(records), describe, *response.mutable_annotators()));
    return response;
  });
}

std::vector<Answer> AnswersThatHold(LiveCampaign& campaign) {
  return campaign.With([](const CampaignState& state) {
    const std::set<std::int64_t> overruled = state.model.OverruledIds();
    std::vector<Answer> answers;
    for (const std::int64_t id : state.model.answer_ids()) {
      const Answer answer = state.log.AnswerOf(id);
      if (answer.verdict != Verdict::kSkip && !overruled.contains(id)) answers.push_back(answer);
    }
    return answers;
  });
}

}  // namespace akin::campaigns
