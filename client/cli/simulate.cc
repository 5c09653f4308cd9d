#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <deque>
#include <map>
#include <random>

#include "client/cli/curve_plot.h"
#include "client/cli/data_flags.h"
#include "client/cli/json.h"
#include "client/cli/output.h"
#include "client/cli/terminal.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

// One curve's way of asking and answering.
struct Setting {
  std::string strategy;
  int64_t batch = 1;
  v1::Campaign::Batching batching = v1::Campaign::BATCHING_MATCHING;
  double wrong = 0;
};

absl::StatusOr<double> ParseShare(const std::string& text) {
  double share = 0;
  if (absl::SimpleAtod(text, &share) && share >= 0 && share <= 1) return share;
  return absl::InvalidArgumentError(fmt::format("\"{}\" is not a number from 0 to 1.", text));
}

template <typename T, typename Parse>
void DeclareList(const Command& command, const std::string& flag, const std::string& help, std::vector<T>& values,
                 Parse parse) {
  command.Repeated(flag, help, [&values, parse](const std::string& list) -> absl::Status {
    for (const std::string& text : std::vector<std::string>(absl::StrSplit(list, ','))) {
      ASSIGN_OR_RETURN(values.emplace_back(), parse(text));
    }
    return absl::OkStatus();
  });
}

template <typename T>
std::vector<T> OrOnly(const std::vector<T>& values, const T& fallback) {
  return values.empty() ? std::vector<T>{fallback} : values;
}

struct SimulateFlags {
  DataFlags data;
  FeatureFlags features;
  v1::Campaign campaign;
  std::vector<std::string> strategies;
  std::vector<int64_t> batches;
  std::vector<int> batchings;
  std::vector<double> wrong;
  int64_t questions = 100;
  int64_t every = 0;
  int64_t runs = 1;
  std::string plot;
  bool json = false;

  void Declare(const Command& command) {
    command.Field("-k K", "The number of clusters, if the strategies may know it", campaign, "clusters");
    DeclareList(command, "--strategy NAME,...", "The strategies to compare, or all", strategies,
                [](const std::string& text) { return absl::StatusOr<std::string>(text); });
    DeclareList(command, "--batch N,...", "Questions chosen at once (default: 1)", batches,
                [](const std::string& text) { return ParseCount(text, 1, 100); });
    DeclareList(command, "--batching NAME,...", "matching or top", batchings,
                [](const std::string& text) { return ParseEnum(*v1::Campaign::Batching_descriptor(), text); });
    DeclareList(command, "--wrong SHARE,...", "The share of answers that are wrong (default: 0)", wrong, ParseShare);
    command.Count("--questions N", "Questions in a run (default: 100)", questions, 1);
    command.Count("--every N", "Score after every N questions (default: ten times a run)", every, 1);
    command.Count("--runs N", "Average N runs, on successive seeds (default: 1)", runs, 1);
    command.Field("--seed N", "The first run's seed", campaign, "seed");
    command.Text("--plot FILE.svg", "Draw the curves", plot);
    command.Switch("--json", "Print a JSON object for each point", json);
    data.Declare(command);
    features.Declare(command);
  }

  std::vector<int64_t> Checkpoints() const {
    std::vector<int64_t> checkpoints;
    for (int64_t asked = 0; asked < questions; asked += every > 0 ? every : 1 + (questions - 1) / 10)
      checkpoints.push_back(asked);
    checkpoints.push_back(questions);
    return checkpoints;
  }

  std::vector<Setting> Settings(const std::vector<std::string>& known) const {
    std::vector<Setting> settings;
    for (const std::string& strategy :
         strategies == std::vector<std::string>{"all"} ? known : OrOnly(strategies, known.at(0))) {
      for (const int64_t batch : OrOnly<int64_t>(batches, 1)) {
        for (const int batching : OrOnly<int>(batchings, v1::Campaign::BATCHING_MATCHING)) {
          for (const double share : OrOnly(wrong, 0.0))
            settings.push_back({strategy, batch, static_cast<v1::Campaign::Batching>(batching), share});
          if (batch == 1) break;  // There is only one way to choose one question.
        }
      }
    }
    return settings;
  }
};

constexpr int kUnlabelled = -1;

// A number for each row's class.
absl::StatusOr<std::vector<int>> ReadClasses(Session& session, const v1::Dataset& dataset) {
  const v1::Column& label = ColumnWithRole(dataset, v1::COLUMN_ROLE_LABEL);
  if (label.name().empty())
    return absl::InvalidArgumentError("Name the column that answers the questions, with --label COL.");
  v1::ListRowsRequest request;
  request.set_parent(dataset.name());
  request.add_columns(label.name());
  std::map<std::string, int> numbers;
  std::vector<int> classes;
  RETURN_IF_ERROR(session.datasets().ForEachRow(request, [&](const v1::Row& row) {
    std::string text(absl::StripAsciiWhitespace(row.cells(0).text()));
    if (double value = 0; label.type() == v1::COLUMN_TYPE_NUMBER && absl::SimpleAtod(text, &value))
      text = fmt::format("{}", value);
    classes.push_back(row.cells(0).missing() ? kUnlabelled : numbers.emplace(text, numbers.size()).first->second);
    return absl::OkStatus();
  }));
  return classes;
}

// Answers one campaign from the classes.
class Oracle {
 public:
  Oracle(client::Annotator annotator, const std::vector<int>& classes, Setting setting, uint64_t seed)
      : annotator_(std::move(annotator)), classes_(classes), setting_(std::move(setting)), random_(seed) {}

  // Stops early if the campaign runs out of questions. The rest of a batch is held over, so that scoring in the
  // middle of one does not change what is asked.
  absl::Status AnswerUpTo(int64_t total) {
    while (answered_ < total) {
      if (held_.empty()) {
        ASSIGN_OR_RETURN(const v1::QuestionBatch batch, annotator_.Next(setting_.batch));
        if (batch.questions().empty()) break;
        for (const v1::Question& question : batch.questions())
          held_.push_back(client::MakeAnswer(question, Judge(question)));
      }
      const int64_t count = std::min<int64_t>(total - answered_, std::ssize(held_));
      RETURN_IF_ERROR(annotator_.Submit({held_.begin(), held_.begin() + count}).status());
      held_.erase(held_.begin(), held_.begin() + count);
      answered_ += count;
    }
    return absl::OkStatus();
  }

 private:
  v1::Verdict Judge(const v1::Question& question) {
    const int left = classes_.at(question.left().index());
    const int right = classes_.at(question.right().index());
    if (left == kUnlabelled || right == kUnlabelled) return v1::VERDICT_SKIP;
    return (left == right) != std::bernoulli_distribution(setting_.wrong)(random_) ? v1::VERDICT_SAME
                                                                                   : v1::VERDICT_DIFFERENT;
  }

  client::Annotator annotator_;
  const std::vector<int>& classes_;
  Setting setting_;
  std::mt19937_64 random_;
  std::deque<v1::Answer> held_;
  int64_t answered_ = 0;
};

absl::StatusOr<Curve> MeasureCurve(const SimulateFlags& flags, const Setting& setting, const std::vector<int>& classes,
                                   Session& session) {
  const std::vector<int64_t> checkpoints = flags.Checkpoints();
  Curve curve{setting.strategy, std::vector<Scores>(checkpoints.size())};
  if (setting.batch > 1) curve.name += fmt::format(", batches of {} by {}", setting.batch, EnumWord(setting.batching));
  if (setting.wrong > 0) curve.name += fmt::format(", {:g}% wrong", 100 * setting.wrong);
  v1::Campaign wanted = flags.campaign;
  wanted.set_strategy(setting.strategy);
  wanted.set_batching(setting.batching);
  ProgressBar bar;
  for (int64_t run = 0; run < flags.runs; ++run) {
    wanted.set_seed(flags.campaign.seed() + run);
    ASSIGN_OR_RETURN(const v1::Campaign campaign, session.uninterruptible().campaigns().Create(wanted));
    session.AddTemporary(campaign.name());
    Oracle oracle(session.campaigns().Join(campaign.name(), "simulation"), classes, setting, wanted.seed());
    for (size_t step = 0; step < checkpoints.size(); ++step) {
      bar.Show(curve.name, (run + static_cast<double>(step) / checkpoints.size()) / flags.runs);
      RETURN_IF_ERROR(oracle.AnswerUpTo(checkpoints[step]));
      ASSIGN_OR_RETURN(const v1::Result result, session.campaigns().Clustering(campaign.name()));
      const Scores scores = {result.agreement().ari(), result.agreement().nmi(), result.agreement().by_pair().f()};
      for (size_t score = 0; score < scores.size(); ++score) curve.scores[step][score] += scores[score] / flags.runs;
    }
    RETURN_IF_ERROR(session.Discard(campaign.name()));
  }
  return curve;
}

void PrintCurve(const SimulateFlags& flags, const Setting& setting, const Curve& curve) {
  const std::vector<int64_t> checkpoints = flags.Checkpoints();
  Table table = {{"Questions", kScoreNames[0], kScoreNames[1], kScoreNames[2]}};
  for (size_t step = 0; step < checkpoints.size(); ++step) {
    const auto [ari, nmi, f] = curve.scores[step];
    table.push_back({std::to_string(checkpoints[step]), fmt::format("{:.3f}", ari), fmt::format("{:.3f}", nmi),
                     fmt::format("{:.3f}", f)});
    if (!flags.json) continue;
    Print(fmt::format(R"({{"strategy": {}, "batch": {}, "batching": "{}", "wrong": {}, "questions": {}, )"
                      R"("ari": {}, "nmi": {}, "pairwise_f": {}}})",
                      JsonString(setting.strategy), setting.batch, EnumWord(setting.batching), setting.wrong,
                      checkpoints[step], ari, nmi, f));
  }
  if (!flags.json) {
    Print(curve.name);
    PrintTable(table, 2);
  }
  std::fflush(stdout);
}

absl::Status RunSimulate(SimulateFlags& flags, Session& session) {
  RETURN_IF_ERROR(CheckPlotWritable(flags.plot, flags.data.file.Files()));
  ASSIGN_OR_RETURN(const std::vector<std::string> known, session.campaigns().Strategies());
  ASSIGN_OR_RETURN(*flags.campaign.mutable_dataset(), flags.data.Resolve(session));
  ASSIGN_OR_RETURN(*flags.campaign.mutable_features(), flags.features.Resolve(session));
  ASSIGN_OR_RETURN(const v1::Dataset dataset, session.datasets().Get(flags.campaign.dataset()));
  ASSIGN_OR_RETURN(const std::vector<int> classes, ReadClasses(session, dataset));
  std::vector<Curve> curves;
  for (const Setting& setting : flags.Settings(known)) {
    ASSIGN_OR_RETURN(curves.emplace_back(), MeasureCurve(flags, setting, classes, session));
    PrintCurve(flags, setting, curves.back());
  }
  if (flags.plot.empty()) return absl::OkStatus();
  const std::string title =
      dataset.display_name() + (flags.runs > 1 ? fmt::format(", mean of {} runs", flags.runs) : "");
  return WriteFile(flags.plot, [&](const Sink& sink) { return sink(PlotCurves(title, flags.Checkpoints(), curves)); });
}

}  // namespace

void AddSimulateCommand(const Command& akin) {
  akin.Add<SimulateFlags>("simulate", "Compare strategies, with a label column answering", RunSimulate);
}

}  // namespace akin::cli
