#include "server/campaigns/importing.h"

#include <fmt/core.h>

#include <map>

#include "server/campaigns/author.h"
#include "server/common/names.h"

namespace akin::campaigns {
namespace {

// Every two labels cost a constraint.
constexpr size_t kMaxLabels = 500;

v1::Answer MakeAnswer(RowIndex left, RowIndex right, v1::Verdict verdict) {
  v1::Answer answer;
  answer.set_left(left);
  answer.set_right(right);
  answer.set_verdict(verdict);
  return answer;
}

// Adds a name to `names` for each new label, and returns the pairs that the labels mean.
absl::StatusOr<std::vector<v1::Answer>> PairsOfLabels(const v1::ImportConstraintsRequest& request,
                                                      std::vector<campaign_store::ClusterName>& names) {
  std::map<std::string, RowIndex> first_rows;
  std::map<RowIndex, std::string> labels;
  for (const campaign_store::ClusterName& name : names) first_rows[labels[name.row] = name.name] = name.row;
  std::vector<v1::Answer> pairs;
  for (const v1::LabelledRow& row : request.labelled_rows()) {
    if (row.label().empty()) return absl::InvalidArgumentError(fmt::format("The label of row {} is empty.", row.row()));
    RETURN_IF_ERROR(CheckLength("A label", row.label(), kMaxNameBytes));
    if (const std::string& label = labels.emplace(row.row(), row.label()).first->second; label != row.label()) {
      return absl::InvalidArgumentError(
          fmt::format(R"(Row {} is labelled both "{}" and "{}". Keep one.)", row.row(), label, row.label()));
    }
    const auto [first, is_new] = first_rows.emplace(row.label(), row.row());
    if (first->second != row.row()) pairs.push_back(MakeAnswer(row.row(), first->second, v1::VERDICT_SAME));
    if (!is_new) continue;
    if (names.size() >= kMaxLabels) {
      return absl::OutOfRangeError(fmt::format("A campaign takes up to {} labels. Import pairs instead.", kMaxLabels));
    }
    for (const auto& other : names) pairs.push_back(MakeAnswer(row.row(), other.row, v1::VERDICT_DIFFERENT));
    names.push_back({row.label(), row.row()});
  }
  return pairs;
}

}  // namespace

absl::StatusOr<v1::ImportConstraintsResponse> ImportConstraints(LiveCampaign& campaign, Database& database,
                                                                const v1::ImportConstraintsRequest& request) {
  Author author{request.annotator(), request.ruling() ? v1::Constraint::SOURCE_RULING : v1::Constraint::SOURCE_IMPORT,
                request.request_id()};
  if (author.name.empty()) author.name = request.ruling() ? "owner" : "import";
  RETURN_IF_ERROR(author.Check());

  const std::lock_guard naming(campaign.clustering_mutex());
  ASSIGN_OR_RETURN(std::vector<campaign_store::ClusterName> names,
                   database.Read([&](Connection& sql) { return campaign_store::ReadNames(sql, campaign.id()); }));
  const size_t old_names = names.size();
  ASSIGN_OR_RETURN(std::vector<v1::Answer> pairs, PairsOfLabels(request, names));
  pairs.insert(pairs.end(), request.pairs().begin(), request.pairs().end());

  v1::ImportConstraintsResponse response;
  RETURN_IF_ERROR(campaign.Amend([&](CampaignState& state) -> absl::Status {
    // Even a repeat stores names.
    for (const v1::LabelledRow& row : request.labelled_rows()) RETURN_IF_ERROR(CheckRow(state, row.row()));
    if (author.IsRepeating(state.log)) {
      response.set_constraint_count(std::ssize(state.log.MadeBy(author.name, author.request_id)));
      return absl::OkStatus();
    }
    for (const v1::Answer& pair : pairs) RETURN_IF_ERROR(CheckAnswer(state, pair));
    const std::int64_t before = state.log.size();
    for (const v1::Answer& pair : pairs) author.Say(state, pair.left(), pair.right(), pair.verdict());
    response.set_constraint_count(state.log.size() - before);
    return absl::OkStatus();
  }));
  // Names come second: if they are lost, the call was not acknowledged, and repeating it adds them.
  RETURN_IF_ERROR(database.Write([&](Connection& sql) -> absl::Status {
    for (const auto& name : std::span(names).subspan(old_names)) {
      RETURN_IF_ERROR(campaign_store::AddName(sql, campaign.id(), name));
    }
    return absl::OkStatus();
  }));
  return response;
}

}  // namespace akin::campaigns
