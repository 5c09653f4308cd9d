#include "client/cli/constraint_file.h"
#include "client/cli/output.h"
#include "client/cli/resources.h"

namespace akin::cli {
namespace {

struct ImportFlags : CampaignFlags {
  v1::ImportConstraintsRequest request;
  FileFlags file;
  std::string label = "label";

  void Declare(const Command& command) {
    command.Text("NAME", "campaigns/ID", name);
    command.Text("--label COL", "The column of labels (default: label)", label);
    command.Field("--ruling", "Let no answer overrule these", request, "ruling");
    command.Field("--annotator NAME", "Where they came from, for the log", request, "annotator");
    file.Declare(command, "Pairs (left, right, verdict) or labelled rows (row, label)");
  }
};

absl::Status ImportAndReport(v1::ImportConstraintsRequest request, const CampaignFlags& flags, Session& session) {
  request.set_campaign(flags.campaign());
  ASSIGN_OR_RETURN(const int64_t count, session.campaigns().Import(std::move(request)));
  Notice(fmt::format("Recorded {}.", Counted(count, "constraint")));
  return absl::OkStatus();
}

absl::Status RunImport(ImportFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const v1::Campaign campaign, session.campaigns().Get(flags.campaign()));
  v1::ImportConstraintsRequest rulings = flags.request;
  rulings.set_ruling(true);
  RETURN_IF_ERROR(ReadConstraintFile(session, flags.file, flags.label, campaign.dataset(), flags.request, rulings));
  for (const v1::ImportConstraintsRequest& request : {flags.request, rulings}) {
    if (request.pairs_size() + request.labelled_rows_size() > 0)
      RETURN_IF_ERROR(ImportAndReport(request, flags, session));
  }
  return absl::OkStatus();
}

struct RuleFlags : CampaignFlags {
  v1::ImportConstraintsRequest request;

  void Declare(const Command& command) {
    command.Text("NAME", "campaigns/ID", name);
    request.set_ruling(true);
    v1::Answer& pair = *request.add_pairs();
    command.Field("LEFT", "A row's number, counted from 0", pair, "left");
    command.Field("RIGHT", "Another's", pair, "right");
    command.Field("VERDICT", "same or different", pair, "verdict");
    command.Field("--annotator NAME", "Who rules so, for the log", request, "annotator");
  }
};

struct ChangeFlags : CampaignFlags {
  v1::ChangeConstraintRequest request;

  void Declare(const Command& command) {
    CampaignFlags::Declare(command);
    command.Field("ID", "The answer's id, as `history` shows it", request, "constraint_id");
    command.Field("VERDICT", "same, different, skip or retracted", request, "verdict");
    command.Field("--annotator NAME", "Who changes it (default: owner)", request, "annotator");
  }
};

absl::Status PrintLog(const absl::StatusOr<std::vector<v1::Constraint>>& log, const JsonFlag& flags) {
  return PrintList(log, flags, {"Id", "Left", "Right", "Verdict", "Source", "By", "Time", "Status"},
                   [](const v1::Constraint& entry) {
                     const std::string status = entry.replaced_by() != 0
                                                    ? fmt::format("replaced by {}", entry.replaced_by())
                                                : entry.overruled() ? "overruled"
                                                                    : "";
                     return Cells{std::to_string(entry.id()),      std::to_string(entry.left()),
                                  std::to_string(entry.right()),   EnumWord(entry.verdict()),
                                  EnumWord(entry.source()),        entry.annotator(),
                                  FormatTime(entry.create_time()), status};
                   });
}

absl::Status RunChange(ChangeFlags& flags, Session& session) {
  flags.request.set_campaign(flags.campaign());
  ASSIGN_OR_RETURN(const v1::Constraint entry, session.campaigns().Change(flags.request));
  return PrintLog(std::vector{entry}, flags);
}

struct ExportLogFlags : CampaignFlags {
  v1::ExportConstraintsRequest request;
  OutFlags out{.path = "-"};

  void Declare(const Command& command) {
    command.Text("NAME", "campaigns/ID", name);
    command.Field("--history", "Every entry, not only the verdicts that hold", request, "history");
    out.Declare(command, OutFlags::Extras::kNone);
  }
};

absl::Status RunExportLog(ExportLogFlags& flags, Session& session) {
  RETURN_IF_ERROR(flags.out.Check());
  flags.request.set_campaign(flags.campaign());
  flags.request.set_format(flags.out.Format());
  ASSIGN_OR_RETURN(const std::string file, session.campaigns().ExportConstraints(flags.request));
  return WriteFile(flags.out.path, [&](const Sink& sink) { return sink(file); });
}

std::string DescribeEntry(const v1::Constraint& entry) {
  return fmt::format("#{}: {} {} {} ({})", entry.id(), entry.left(), entry.verdict() == v1::VERDICT_SAME ? "=" : "≠",
                     entry.right(), entry.annotator());
}

absl::Status RunConflicts(const CampaignFlags& flags, Session& session) {
  return PrintList(session.campaigns().Conflicts(flags.campaign()), flags, {"Overruled", "Settled", "Contradicted by"},
                   [](const v1::Conflict& conflict) {
                     Cells chain;
                     for (const v1::Constraint& entry : conflict.chain()) chain.push_back(DescribeEntry(entry));
                     return Cells{DescribeEntry(conflict.overruled()), conflict.settled() ? "yes" : "no",
                                  fmt::format("{}", fmt::join(chain, "\n"))};
                   });
}

}  // namespace

void AddCampaignLogCommands(const Command& campaigns) {
  campaigns.Add<ImportFlags>("import", "Add known pairs or labelled rows from a file", RunImport);
  campaigns.Add<ExportLogFlags>("export", "Write the constraints to a file", RunExportLog);
  campaigns.Add<CampaignFlags>("history", "List every answer, with who and when",
                               [](const CampaignFlags& flags, Session& session) {
                                 return PrintLog(session.campaigns().Constraints(flags.campaign()), flags);
                               });
  campaigns.Add<ChangeFlags>("change", "Change or retract an old answer", RunChange);
  campaigns.Add<RuleFlags>(
      "rule", "Give a verdict that no answer overrules",
      [](const RuleFlags& flags, Session& session) { return ImportAndReport(flags.request, flags, session); });
  campaigns.Add<CampaignFlags>("conflicts", "List the answers that others contradict", RunConflicts);
  campaigns.Add<CampaignFlags>(
      "neighborhoods", "List the rows known to belong together", [](const CampaignFlags& flags, Session& session) {
        return PrintList(session.campaigns().Neighborhoods(flags.campaign()), flags, {"Cluster", "Size", "Rows"},
                         [](const v1::Neighborhood& group) {
                           return Cells{std::to_string(group.cluster()), std::to_string(group.rows_size()),
                                        fmt::format("{}", fmt::join(group.rows(), " "))};
                         });
      });
  campaigns.Add<CampaignFlags>(
      "annotators", "List who has answered, and how well", [](const CampaignFlags& flags, Session& session) {
        return PrintList(session.campaigns().Annotators(flags.campaign()), flags,
                         {"Name", "Answers", "Checked", "Overruled", "Estimated errors"}, [](const v1::Annotator& who) {
                           return Cells{who.name(), std::to_string(who.answer_count()),
                                        std::to_string(who.checked_count()), std::to_string(who.overruled_count()),
                                        fmt::format("{:.1f}%", 100 * who.estimated_error_rate())};
                         });
      });
}

}  // namespace akin::cli
