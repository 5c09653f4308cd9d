#include <pwd.h>
#include <unistd.h>

#include <thread>

#include "client/cli/cluster_plot.h"
#include "client/cli/data_flags.h"
#include "client/cli/output.h"
#include "client/cli/respondent.h"
#include "client/cli/summary.h"
#include "client/cli/terminal.h"
#include "client/cli/web_page.h"

namespace akin::cli {
namespace {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

struct AskFlags {
  NewCampaignFlags fresh;
  OutFlags out;
  PlotFlag plot;
  std::string annotator;
  int64_t questions = kNoLimit;
  bool jsonl = false;
  bool web = false;

  void Declare(const Command& command) {
    command.Count("--questions N", "Stop after N questions", questions);
    command.Switch("--jsonl", "Print a line of JSON for each question, and read a word for each", jsonl);
    command.Switch("--web", "Answer in a browser", web);
    command.Text("--annotator NAME", "Who answers (default: your login name)", annotator);
    fresh.Declare(command, "A file, datasets/ID, or campaigns/ID to go on with");
    out.Declare(command);
    plot.Declare(command);
  }
};

// The token's own annotator, if it has one.
absl::StatusOr<std::string> AnnotatorName(const AskFlags& flags, const Session& session) {
  if (!flags.annotator.empty()) return flags.annotator;
  ASSIGN_OR_RETURN(const v1::Token caller, session.tokens().Caller());
  if (!caller.annotator().empty()) return caller.annotator();
  const passwd* user = getpwuid(geteuid());
  return user != nullptr ? user->pw_name : "annotator";
}

absl::StatusOr<v1::Campaign> OpenCampaign(const NewCampaignFlags& flags, Session& session) {
  const std::string& source = flags.data.file.path;
  if (source == "-") {
    return absl::InvalidArgumentError(
        "The answers need standard input. Run `akin datasets upload -`, then `akin ask datasets/ID`.");
  }
  if (!flags.data.file.Names("campaigns")) return flags.Create(session);
  if (flags.data.HasOptions() || flags.campaign.ByteSizeLong() > 0 || flags.features.options.ByteSizeLong() > 0) {
    return absl::InvalidArgumentError(
        source + " goes on as it was made. Drop the flags that set up a campaign, or see `akin campaigns update`.");
  }
  return session.campaigns().Get(source);
}

// Returns once the batch has a question, or the campaign has ended.
absl::Status AwaitQuestion(const client::Annotator& annotator, v1::QuestionBatch& batch) {
  for (int waits = 0; batch.questions().empty() && batch.state() == v1::Campaign::STATE_ACTIVE; ++waits) {
    if (waits == 1) Notice("Waiting: every useful question is with another annotator.");
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    ASSIGN_OR_RETURN(batch, annotator.Next());
  }
  if (batch.questions().empty()) {
    Notice(batch.state() == v1::Campaign::STATE_BUDGET_SPENT ? "The campaign's budget is spent."
                                                             : "There is nothing left to ask.");
  }
  return absl::OkStatus();
}

// Counts `remaining` down with each answer, and up with each undo.
absl::Status AskQuestions(const client::Annotator& annotator, Respondent& respondent, int64_t& remaining) {
  if (remaining == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(v1::QuestionBatch batch, annotator.Next());
  while (remaining > 0) {
    RETURN_IF_ERROR(AwaitQuestion(annotator, batch));
    if (batch.questions().empty()) break;
    ASSIGN_OR_RETURN(const Reply reply, respondent.Ask(batch));
    if (reply == Reply::kQuit) break;
    if (reply == Reply::kUndo) {
      const absl::Status undone = annotator.Undo().status();
      if (absl::IsFailedPrecondition(undone)) {
        Notice("There is no answer to undo.");
        continue;
      }
      RETURN_IF_ERROR(undone);
      if (remaining < kNoLimit) ++remaining;
      ASSIGN_OR_RETURN(batch, annotator.Next());
      continue;
    }
    const v1::Verdict verdict = reply == Reply::kSame        ? v1::VERDICT_SAME
                                : reply == Reply::kDifferent ? v1::VERDICT_DIFFERENT
                                                             : v1::VERDICT_SKIP;
    ASSIGN_OR_RETURN(v1::SubmitAnswersResponse response,
                     annotator.Submit({client::MakeAnswer(batch.questions(0), verdict)}, remaining > 1 ? 1 : 0));
    --remaining;
    batch = std::move(*response.mutable_next());
  }
  return absl::OkStatus();
}

absl::Status ReportClusters(const AskFlags& flags, Session& session, const std::string& campaign) {
  if (flags.jsonl && flags.out.path.empty() && flags.plot.path.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const v1::Result result, session.campaigns().Clustering(campaign));
  RETURN_IF_ERROR(flags.out.Export(session, result.name()));
  RETURN_IF_ERROR(flags.plot.Draw(session, result));
  if (flags.jsonl) return absl::OkStatus();
  Print("");
  RETURN_IF_ERROR(PrintSummary(session, result));
  Print("");
  return absl::OkStatus();
}

absl::Status RunAsk(const AskFlags& flags, Session& session) {
  if (flags.out.path == "-")
    return absl::InvalidArgumentError("The questions need standard output. Give --out a file.");
  if (flags.web && (flags.jsonl || flags.questions != kNoLimit))
    return absl::InvalidArgumentError("--web goes with neither --jsonl nor --questions. --budget limits the answers.");
  std::vector<client::File> inputs = flags.fresh.data.file.Files();
  inputs.push_back({flags.fresh.features.options.word_vectors()});
  RETURN_IF_ERROR(flags.out.Check(inputs));
  RETURN_IF_ERROR(flags.plot.Check(inputs, flags.out));
  ASSIGN_OR_RETURN(const v1::Campaign campaign, OpenCampaign(flags.fresh, session));
  Notice(fmt::format("Asking in {}, on {}.", campaign.name(), campaign.dataset()));

  ASSIGN_OR_RETURN(const std::string name, AnnotatorName(flags, session));
  const client::Annotator annotator = session.campaigns().Join(campaign.name(), name);
  int64_t remaining = flags.questions;
  absl::Status status;
  if (flags.web) {
    status = AskInBrowser(session, campaign.name(), name);
  } else {
    status = AskQuestions(
        annotator, *(flags.jsonl ? MakeProgramRespondent(session) : MakePersonRespondent(session, campaign.name())),
        remaining);
  }
  // If this fails, the leases expire.
  const client::Client briefly = session.uninterruptible().WithDeadline(absl::Now() + absl::Seconds(1));
  briefly.campaigns().Join(campaign.name(), name).Leave().IgnoreError();
  if (status.ok()) status = ReportClusters(flags, session, campaign.name());

  std::vector<std::string> words = flags.out.Words();
  words.insert(words.begin(), {"ask", campaign.name()});
  if (!flags.annotator.empty()) words.insert(words.end(), {"--annotator", flags.annotator});
  if (!flags.plot.path.empty()) words.insert(words.end(), {"--plot", flags.plot.path});
  if (flags.jsonl) words.emplace_back("--jsonl");
  if (flags.web) words.emplace_back("--web");
  if (!status.ok() && flags.questions != kNoLimit)
    words.insert(words.end(), {"--questions", std::to_string(remaining)});
  Notice("The answers are saved. To go on: " + session.CommandLine(words));
  return status;
}

}  // namespace

void AddAskCommand(const Command& akin) {
  akin.Add<AskFlags>("ask", "Answer questions, to get the clusters that you mean", RunAsk);
}

}  // namespace akin::cli
