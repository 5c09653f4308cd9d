#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/engine/core/clustering.h"
#include "server/engine/core/points.h"
#include "server/engine/core/run.h"
#include "server/engine/questions/answer.h"

namespace akin {

class Planner;

enum class Batching : std::uint8_t { kMatching, kTop };

struct QuestionLoopOptions {
  int clusters = 0;      // 0 means unknown.
  std::string strategy;  // One of StrategyNames(); empty means the default.
  Batching batching = Batching::kMatching;
  std::uint64_t seed = 0;
  // The features are text or embeddings: directions matter, and single columns mean nothing.
  bool cosine = false;
  // The starting clusters come from this many leading rows, so that appending more keeps their ids. 0 means all.
  RowIndex initial_rows = 0;
};

// The default comes first.
std::vector<std::string> StrategyNames();

// Rows known to belong together, and known or judged to differ from the other neighborhoods.
struct Neighborhood {
  // Lasts as answers arrive; when two merge, the larger one's remains.
  int id = 0;
  int cluster = 0;             // Its label in a snapshot.
  std::vector<RowIndex> rows;  // The first is a typical one.
};

// An answer that does not hold, because the others outweigh it.
struct Conflict {
  AnswerIndex overruled = 0;
  // Answers that hold, along a path from its left row to its right row, and that together say the opposite.
  std::vector<AnswerIndex> chain;
  // False while the evidence is close, and the loop means to ask more.
  bool settled = false;
};

struct AnnotatorRecord {
  int answers = 0;  // Without skips.
  int checked = 0;  // Those that other answers confirm or contradict.
  int overruled = 0;
  double error_rate = 0;  // An estimate.
};

struct LoopProgress {
  int answers = 0;
  int neighborhoods = 0;
  RowIndex placed_rows = 0;
  // The share of rows whose cluster changed over about the last tenth of the answers (10 to 500; skips do
  // not count). 1 before the first answer.
  double movement = 0;
  // The estimated share of rows that are in the right cluster.
  double accuracy = 0;
};

// The clustering as of some answer. Immutable, safe to share between threads, and may outlive its loop. Taking one
// is cheap: the work is done by its methods.
class LoopSnapshot {
 public:
  virtual ~LoopSnapshot() = default;

  // Labels the loop's own rows, such that every answer that is not overruled holds. Labels are cluster ids, which
  // last as answers arrive and may have gaps; `clusters` is one more than the highest. `model` places other rows.
  virtual absl::StatusOr<Clustering> Cluster(Run& run) const = 0;
};

// The Parameters::kind of a snapshot's model, and its loader.
inline constexpr char kQuestionModelKind[] = "questions";
absl::StatusOr<std::shared_ptr<const Model>> LoadQuestionModel(const Parameters& parameters);

// Chooses the questions that teach the most, and keeps what their answers mean. Everything that it returns is a
// function of the points, the options, the sequence of answers and the call's arguments. For one thread at a time.
class QuestionLoop {
 public:
  // Takes seconds on large data. `points` are never copied whole.
  static absl::StatusOr<std::unique_ptr<QuestionLoop>> Create(std::shared_ptr<const Points> points,
                                                              const QuestionLoopOptions& options, Run& run);
  ~QuestionLoop();

  // Appends an answer about any two rows, asked or not. INVALID_ARGUMENT, with no change, for a row that does
  // not exist or is paired with itself.
  absl::Status Record(const Answer& answer);
  // Whether these valid answers are pairs from here and there, which form no neighborhoods. Mark those as loose.
  bool AreScattered(std::span<const Answer> answers) const;
  // Replaces all answers. Much quicker than recording them one by one. After CANCELLED, restore again before use.
  absl::Status Restore(std::span<const Answer> answers, Run& run);

  // Up to `count` questions for `annotator`, which depend neither on each other nor on those `outstanding` with
  // anyone. Only a check has an implied answer; it is kept from the annotator in doubt if another has been answering
  // lately. While few neighborhoods are known there may be fewer than `count`. With nothing outstanding, none
  // means that nothing is left to ask.
  std::vector<Question> Propose(int count, int annotator, std::span<const Question> outstanding);
  // What the answers that hold say about a pair: kSame, kDifferent or nothing.
  std::optional<Verdict> Implied(RowIndex left, RowIndex right) const;

  // Work that a later call will need, or null. Ask after each Record or Restore, and run it on any thread with no
  // lock held; it may outlive the loop. Left undone, it is done by the call that needs it, with the same result.
  std::function<void()> TakeBackgroundWork();

  std::vector<Neighborhood> Neighborhoods();
  // A row that holds each neighborhood in place, and each starting cluster that nobody has been asked about.
  std::vector<RowIndex> Anchors() const;
  std::vector<Conflict> Conflicts();
  // By annotator number.
  std::vector<AnnotatorRecord> Annotators();
  LoopProgress Progress();
  std::shared_ptr<const LoopSnapshot> Snapshot();

 private:
  explicit QuestionLoop(std::unique_ptr<Planner> planner);

  std::unique_ptr<Planner> planner_;
};

}  // namespace akin
