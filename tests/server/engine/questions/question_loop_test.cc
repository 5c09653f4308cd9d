#include "server/engine/questions/question_loop.h"

#include <algorithm>
#include <set>
#include <thread>

#include "server/engine/core/parallel.h"
#include "server/engine/metrics/agreement.h"
#include "tests/support/random_matrix.h"
#include "tests/support/status.h"

namespace akin {
namespace {

using enum Verdict;

struct Labelled {
  Matrix rows;
  Labels truth;
};

// Row i is in cluster i % clusters. Neighboring centers are about 1.4 x `apart` standard deviations apart.
Labelled Blobs(RowIndex rows, int clusters, double apart, int columns = 0) {
  Labelled data{NormalMatrix(rows, std::max(columns, clusters), 1), Labels(rows)};
  for (RowIndex row = 0; row < rows; ++row) {
    data.truth[row] = row % clusters;
    data.rows(row, data.truth[row]) += apart;
  }
  return data;
}

// Four blobs at the corners of a square. The clusters that are meant are its diagonals.
Labelled Diagonals(RowIndex rows) {
  Labelled data{NormalMatrix(rows, 2, 2), Labels(rows)};
  for (RowIndex row = 0; row < rows; ++row) {
    data.rows.row(row) += Eigen::RowVector2d(row % 2 == 0 ? -3 : 3, row % 4 < 2 ? -3 : 3);
    data.truth[row] = (row % 2 == 0) == (row % 4 < 2) ? 0 : 1;
  }
  return data;
}

// A loop, and annotators who answer from the truth.
struct Team {
  Team(Labelled labelled, const QuestionLoopOptions& options)
      : data(std::move(labelled)),
        loop(Must(QuestionLoop::Create(std::make_shared<DensePoints<double>>(data.rows), options, run))) {}

  void Record(const Answer& answer) {
    answers.push_back(answer);
    Must(loop->Record(answer));
  }

  void Reply(const Question& question, int annotator = 0) {
    const bool wrong = Random(answers.size()).Uniform() < error_rates[annotator];
    const bool same = (data.truth[question.left] == data.truth[question.right]) != wrong;
    Record({question.left, question.right, same ? kSame : kDifferent, annotator});
  }

  // The annotators take turns, until there are this many answers or no questions.
  void AnswerUpTo(int count) {
    while (std::ssize(answers) < count) {
      const int annotator = static_cast<int>(answers.size() % error_rates.size());
      const std::vector<Question> next = loop->Propose(1, annotator, {});
      if (next.empty()) return;
      EXPECT_EQ(next[0].check, loop->Implied(next[0].left, next[0].right).has_value());
      Reply(next[0], annotator);
    }
  }

  Clustering Cluster() { return Must(loop->Snapshot()->Cluster(run)); }
  Agreement Score() { return MeasureAgreement(data.truth, Cluster().assignments.labels); }

  Labelled data;
  Run run;
  std::unique_ptr<QuestionLoop> loop;
  std::vector<double> error_rates = {0};
  std::vector<Answer> answers;
};

TEST(QuestionLoop, AFewAnswersFindClustersThatTheDataDoesNotShow) {
  for (const int clusters : {2, 0}) {
    Team team(Diagonals(400), {.clusters = clusters});
    EXPECT_LT(team.Score().ari, 0.6);
    team.AnswerUpTo(25);
    EXPECT_GT(team.Score().ari, 0.95);
  }
}

TEST(QuestionLoop, EndsWithTheTruthOnceNothingIsLeft) {
  for (const int clusters : {3, 0}) {
    Team team(Blobs(45, 3, 1), {.clusters = clusters});
    team.AnswerUpTo(1000);
    EXPECT_LT(team.answers.size(), 45 * 3);
    EXPECT_DOUBLE_EQ(team.Score().ari, 1);
    EXPECT_EQ(team.loop->Progress().placed_rows, 45);
    EXPECT_THAT(team.loop->Conflicts(), testing::IsEmpty());
  }
}

TEST(QuestionLoop, ANewClusterDoesNotCostAQuestionForEachOldOne) {
  Team team(Blobs(900, 45, 12), {});
  team.AnswerUpTo(400);  // Telling 45 clusters apart pair by pair takes 990.
  EXPECT_GT(team.Score().ari, 0.9);
}

TEST(QuestionLoop, ARestoredLoopAsksTheSameWithAnyThreadsOrBackgroundWork) {
  Team team(Blobs(500, 4, 2), {.seed = 5});
  team.error_rates = {0.1};
  std::unique_ptr<Team> restored;
  WithThreads(1, [&] { restored = std::make_unique<Team>(team.data, QuestionLoopOptions{.seed = 5}); });
  for (const int count : {0, 7, 70, 300, 330}) {
    team.AnswerUpTo(count);
    Must(restored->loop->Restore(team.answers, team.run));
    const std::function<void()> work = restored->loop->TakeBackgroundWork();
    EXPECT_EQ(work != nullptr, count >= 300);
    const std::jthread background(work ? work : [] {});
    EXPECT_EQ(restored->loop->Propose(3, 0, {}), team.loop->Propose(3, 0, {}));
  }
  EXPECT_EQ(restored->Cluster().assignments.labels, team.Cluster().assignments.labels);
}

TEST(QuestionLoop, WithdrawnAnswersLeaveNoTrace) {
  Team team(Blobs(200, 3, 2), {.clusters = 3});
  team.AnswerUpTo(20);
  const std::vector<Question> next = team.loop->Propose(2, 0, {});
  team.AnswerUpTo(40);
  Must(team.loop->Restore(std::span(team.answers).first(20), team.run));
  EXPECT_EQ(team.loop->Propose(2, 0, {}), next);
}

TEST(QuestionLoop, OpenQuestionsNeverImplyEachOther) {
  Team team(Blobs(300, 5, 2), {});
  for (int round = 0; round < 12; ++round) {
    std::vector<Question> open = team.loop->Propose(6, 0, {});
    for (const Question& question : team.loop->Propose(6, 1, open)) open.push_back(question);
    ASSERT_EQ(open.size(), 12);
    for (const Question& question : open) {
      EXPECT_TRUE(question.check || !team.loop->Implied(question.left, question.right));
      team.Reply(question);
    }
  }
}

TEST(QuestionLoop, WrongAnswersAreOverruledAndTheRestHold) {
  Team team(Blobs(400, 3, 4), {});
  team.error_rates = {0.02, 0.2};
  team.AnswerUpTo(400);
  EXPECT_GT(team.Score().ari, 0.85);

  std::set<AnswerIndex> overruled;
  for (const Conflict& conflict : team.loop->Conflicts()) overruled.insert(conflict.overruled);
  const Labels labels = team.Cluster().assignments.labels;
  for (AnswerIndex index = 0; index < std::ssize(team.answers); ++index) {
    const Answer& answer = team.answers[index];
    if (overruled.contains(index)) continue;
    EXPECT_EQ(labels[answer.left] == labels[answer.right], answer.verdict == kSame);
  }
  const std::vector<AnnotatorRecord> annotators = team.loop->Annotators();
  EXPECT_NEAR(annotators[0].error_rate, 0.02, 0.05);
  EXPECT_NEAR(annotators[1].error_rate, 0.2, 0.08);
}

TEST(QuestionLoop, ACheckGoesToAnotherAnnotator) {
  Team team(Blobs(100, 2, 8), {.clusters = 2});
  for (RowIndex row = 2; row < 12; ++row) team.Record({row, row % 2, kSame, 1});
  team.Record({1, 0, kDifferent, 1});
  team.Record({20, 0, kDifferent, 0});
  team.Record({20, 2, kSame, 0});
  const auto checks_row = [](const Question& question) { return question.check && question.left == 20; };
  EXPECT_FALSE(std::ranges::any_of(team.loop->Propose(5, 0, {}), checks_row));
  EXPECT_TRUE(std::ranges::any_of(team.loop->Propose(5, 1, {}), checks_row));
}

TEST(QuestionLoop, NeighborhoodsKeepTheirIdsAndAreTheClusters) {
  Team team(Blobs(300, 4, 5), {.clusters = 4});
  team.AnswerUpTo(20);
  const std::vector<Neighborhood> early = team.loop->Neighborhoods();
  ASSERT_EQ(early.size(), 4);
  team.AnswerUpTo(100);
  const Labels labels = team.Cluster().assignments.labels;
  for (const Neighborhood& neighborhood : early) {
    for (const RowIndex row : neighborhood.rows) EXPECT_EQ(labels[row], neighborhood.cluster);
  }
}

TEST(QuestionLoop, TheAccuracyEstimateIsNearTheTruth) {
  for (const double apart : {1.5, 2.5, 6.0}) {
    Team team(Blobs(1000, 3, apart), {.clusters = 3});
    team.AnswerUpTo(150);
    EXPECT_NEAR(team.loop->Progress().accuracy, team.Score().accuracy, 0.08) << apart;
  }
}

TEST(QuestionLoop, SkipsAreNoProgressAndAreNotAskedAgain) {
  Team team(Blobs(200, 3, 6), {});
  std::set<std::pair<RowIndex, RowIndex>> asked;
  for (int count = 0; count < 30; ++count) {
    const Question question = team.loop->Propose(1, 0, {}).at(0);
    EXPECT_TRUE(asked.insert(std::minmax(question.left, question.right)).second);
    team.Record({question.left, question.right, kSkip});
  }
  EXPECT_LT(team.loop->Progress().accuracy, 0.7);
  EXPECT_EQ(team.loop->Progress().movement, 1);
}

TEST(QuestionLoop, EqualRowsShareACluster) {
  Labelled data = Blobs(90, 3, 5);
  for (RowIndex row = 3; row < 90; ++row) data.rows.row(row) = data.rows.row(row % 3);
  for (const int clusters : {3, 0}) {
    Team team(data, {.clusters = clusters});
    EXPECT_DOUBLE_EQ(team.Score().ari, 1);
    const Question first = team.loop->Propose(1, 0, {}).at(0);
    EXPECT_NE(first.left % 3, first.right % 3);
  }
}

TEST(QuestionLoop, CategoriesThatBreakUpTheGraphDoNotSpoilTheStart) {
  Labelled data = Blobs(360, 3, 8, 9);
  data.rows /= 4;
  data.rows.rightCols(6).setZero();
  for (RowIndex row = 0; row < 360; ++row) data.rows(row, 3 + (row / 3 % 6)) = 1;
  EXPECT_GT(Team(data, {.clusters = 3}).Score().ari, 0.9);
}

TEST(QuestionLoop, StartsFromTheGraphWhereItBeatsKMeans) {
  Labelled rings = Blobs(600, 2, 0);
  for (RowIndex row = 0; row < 600; ++row) {
    const double radius = 1 + (2 * rings.truth[row]);
    rings.rows.row(row) = (0.05 * rings.rows.row(row)) + (radius * Eigen::RowVector2d(std::cos(row), std::sin(row)));
  }
  EXPECT_GT(Team(rings, {.clusters = 2}).Score().ari, 0.95);
}

TEST(QuestionLoop, AnOddTypicalRowDoesNotGiveItsClusterAway) {
  Labelled data = Blobs(1200, 3, 5, 80);
  data.rows.row(0) = 5 * Eigen::RowVectorXd::Unit(80, 1);  // The center of cluster 1, but of class 0.
  Team team(data, {.clusters = 3});
  const double unaided = team.Score().ari;
  team.Record({0, 3, kSame});
  team.Record({3, 6, kSame});
  team.AnswerUpTo(15);
  EXPECT_GT(team.Score().ari, unaided - 0.03);
}

TEST(QuestionLoop, LabelsOnSomeClustersLeaveTheOthersApart) {
  Team team(Blobs(500, 5, 10), {});
  const std::vector<Answer> labels = {{1, 0, kDifferent}, {5, 0, kSame}, {6, 1, kSame}};
  EXPECT_FALSE(team.loop->AreScattered(labels));
  for (const Answer& answer : labels) team.Record(answer);
  EXPECT_GT(team.Score().by_pair.precision, 0.99);
}

TEST(QuestionLoop, LabelsLongWideDataAndItsSavedModelPlacesTheSame) {
  Team team(Blobs(13'000, 4, 7, 70), {.clusters = 4});
  team.Record({12'998, 12'999, kDifferent});
  team.AnswerUpTo(30);
  const Clustering clustering = team.Cluster();
  EXPECT_GT(MeasureAgreement(team.data.truth, clustering.assignments.labels).ari, 0.99);
  const DensePoints<double> some(team.data.rows.topRows(500));
  const Assignments placed = Must(Must(LoadQuestionModel(clustering.model->Save()))->Place(some, team.run));
  EXPECT_EQ(placed.labels, Must(clustering.model->Place(some, team.run)).labels);
  EXPECT_GT(MeasureAgreement(std::span(team.data.truth).first(500), placed.labels).ari, 0.99);
  EXPECT_THAT(placed.confidence, testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
}

TEST(QuestionLoop, WorksOnTinyAndConstantData) {
  for (const RowIndex rows : {1, 2, 3, 12}) {
    for (const double scale : {0.0, 1.0, 1e25}) {
      Labelled data = Blobs(rows, 2, 3);
      data.rows *= scale;
      Team team(data, {});
      team.AnswerUpTo(200);
      EXPECT_DOUBLE_EQ(team.Score().accuracy, 1) << rows << " rows at scale " << scale;
    }
  }
}

TEST(QuestionLoop, RefusesWhatCannotBe) {
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  Team team(Blobs(10, 2, 3), {});
  EXPECT_THAT(team.loop->Record({3, 10, kSame}), FailsWith(kInvalid, "no row 10"));
  EXPECT_THAT(team.loop->Record({3, 3, kSame}), FailsWith(kInvalid, "twice"));
  EXPECT_EQ(team.loop->Progress().answers, 0);
  const auto points = std::make_shared<DensePoints<double>>(team.data.rows);
  EXPECT_THAT(QuestionLoop::Create(points, {.clusters = 11}, team.run), FailsWith(kInvalid, "11 clusters"));
  EXPECT_THAT(QuestionLoop::Create(points, {.strategy = "best"}, team.run), FailsWith(kInvalid, "random"));
}

}  // namespace
}  // namespace akin
