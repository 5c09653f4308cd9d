#include <google/protobuf/util/time_util.h>

#include <set>
#include <thread>

#include "tests/server/api/served_test.h"

namespace akin {
namespace {

using absl::StatusCode;
using client::MakeAnswer;
using Pair = std::pair<int64_t, int64_t>;

Pair RowsOf(const v1::Question& question) { return {question.left().index(), question.right().index()}; }

std::vector<Pair> RowsOf(const v1::QuestionBatch& batch) {
  std::vector<Pair> pairs;
  for (const v1::Question& question : batch.questions()) pairs.push_back(RowsOf(question));
  return pairs;
}

class CampaignServiceTest : public ServedTest {
 protected:
  CampaignServiceTest() { settings_.set_dataset(UploadGroups(2.5)); }

  // Starts a campaign with `settings_`, which the other helpers then work on.
  void Start() { name_ = Must(campaigns_.Create(settings_)).name(); }
  client::Annotator As(const std::string& annotator) const { return campaigns_.Join(name_, annotator); }

  static v1::Answer Truth(Pair pair) {
    const bool same = pair.first % kGroups == pair.second % kGroups;
    return MakeAnswer(pair.first, pair.second, same ? v1::VERDICT_SAME : v1::VERDICT_DIFFERENT);
  }

  std::vector<Pair> AnswerTruly(const std::string& annotator, int count) const {
    std::vector<Pair> asked;
    for (v1::QuestionBatch batch = Must(As(annotator).Next());
         std::ssize(asked) < count && batch.questions_size() > 0;) {
      asked.push_back(RowsOf(batch.questions(0)));
      batch = Must(As(annotator).Submit({Truth(asked.back())}, 1)).next();
    }
    return asked;
  }

  int64_t Say(const std::string& annotator, int64_t left, int64_t right, v1::Verdict verdict) const {
    return Must(As(annotator).Submit({MakeAnswer(left, right, verdict)})).constraint_ids(0);
  }

  v1::Assignments Labels() const {
    return Must(client_.results().Assignments(Must(campaigns_.Clustering(name_)).name()));
  }
  bool Together(int left, int right) const {
    const v1::Assignments labels = Labels();
    return labels.clusters(left) == labels.clusters(right);
  }

  client::Campaigns campaigns_ = client_.campaigns();
  v1::Campaign settings_;
  std::string name_;
};

TEST_F(CampaignServiceTest, QuestionShowsCellsAndInstructionsButNotTheLabel) {
  settings_.set_instructions("Same corner?");
  Start();
  const v1::QuestionBatch batch = Must(As("a").Next());
  EXPECT_EQ(batch.instructions(), "Same corner?");
  const v1::Row& row = batch.questions(0).left();
  EXPECT_EQ(row.id(), fmt::format("r{}", row.index()));
  std::vector<std::string> columns;
  for (const v1::Cell& cell : row.cells()) columns.push_back(cell.column());
  EXPECT_THAT(columns, testing::ElementsAre("key", "x", "y"));
}

TEST_F(CampaignServiceTest, AnnotatorsHoldTheirOwnQuestionsUntilTheyAnswer) {
  Start();
  AnswerTruly("a", 20);
  const std::vector<Pair> held = RowsOf(Must(As("a").Next(5)));
  const std::vector<Pair> others = RowsOf(Must(As("b").Next(5)));
  EXPECT_EQ(RowsOf(Must(As("a").Next(5))), held);
  std::set<int64_t> placed_rows;
  for (const auto& pairs : {held, others}) {
    for (const Pair& pair : pairs) placed_rows.insert(pair.first);
  }
  EXPECT_EQ(placed_rows.size(), 10);
}

TEST_F(CampaignServiceTest, ExpiredLeaseGoesToAnotherAndItsLateAnswerStillCounts) {
  *settings_.mutable_lease_duration() = google::protobuf::util::TimeUtil::MillisecondsToDuration(1);
  Start();
  const Pair first = RowsOf(Must(As("a").Next())).at(0);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  EXPECT_EQ(RowsOf(Must(As("b").Next())).at(0), first);
  Must(As("a").Submit({Truth(first)}));
  EXPECT_NE(RowsOf(Must(As("b").Next())).at(0), first);
  EXPECT_EQ(Must(campaigns_.Get(name_)).progress().answer_count(), 1);
}

TEST_F(CampaignServiceTest, AnnotatorWhoLeavesFreesTheLastOfTheBudget) {
  settings_.set_budget(1);
  Start();
  const std::vector<Pair> held = RowsOf(Must(As("a").Next()));
  EXPECT_EQ(Must(As("b").Next()).questions_size(), 0);
  Must(As("a").Leave());
  EXPECT_EQ(RowsOf(Must(As("b").Next())), held);
}

TEST_F(CampaignServiceTest, UndoLeavesTheOwnersCorrectionAlone) {
  Start();
  v1::ChangeConstraintRequest change;
  change.set_campaign(name_);
  change.set_constraint_id(Say("a", 0, 3, v1::VERDICT_SAME));
  change.set_verdict(v1::VERDICT_DIFFERENT);
  const int64_t last = Say("a", 0, 4, v1::VERDICT_SAME);
  EXPECT_EQ(Must(campaigns_.Change(change)).annotator(), "owner");
  EXPECT_EQ(Must(As("a").Undo()).replaces(), last);
}

TEST_F(CampaignServiceTest, LoneAnnotatorGetsTheSameQuestionsAcrossAKill) {
  Start();
  const std::vector<Pair> unbroken = AnswerTruly("a", 30);
  Start();
  std::vector<Pair> resumed = AnswerTruly("a", 13);
  server_.Restart();
  for (const Pair& pair : AnswerTruly("a", 17)) resumed.push_back(pair);
  EXPECT_EQ(resumed, unbroken);
}

TEST_F(CampaignServiceTest, RepeatedAnswerChangesNothingAndAnotherVerdictReplacesIt) {
  Start();
  EXPECT_EQ(Say("a", 0, 1, v1::VERDICT_SAME), 1);
  EXPECT_EQ(Say("a", 1, 0, v1::VERDICT_SAME), 1);
  EXPECT_TRUE(Together(0, 1));
  EXPECT_EQ(Say("a", 0, 1, v1::VERDICT_DIFFERENT), 2);
  EXPECT_FALSE(Together(0, 1));
  const std::vector<v1::Constraint> log = Must(campaigns_.Constraints(name_));
  EXPECT_EQ(log.at(0).replaced_by(), 2);
  EXPECT_EQ(log.at(1).annotator(), "a");
  EXPECT_GT(log.at(1).create_time().seconds(), 0);
}

TEST_F(CampaignServiceTest, OneBadAnswerRefusesItsWholeRequest) {
  Start();
  for (const v1::Answer& bad : {MakeAnswer(0, kRows, v1::VERDICT_SAME), MakeAnswer(3, 3, v1::VERDICT_SAME),
                                MakeAnswer(0, 1, v1::VERDICT_RETRACTED)}) {
    EXPECT_EQ(As("a").Submit({Truth({4, 5}), bad}).status().code(), StatusCode::kInvalidArgument);
  }
  EXPECT_TRUE(Must(campaigns_.Constraints(name_)).empty());
}

TEST_F(CampaignServiceTest, UndoAsksAgainAndKeepsTheHistory) {
  Start();
  EXPECT_THAT(As("a").Undo(), FailsWith(StatusCode::kFailedPrecondition, "no answer"));
  const std::vector<Pair> asked = AnswerTruly("a", 6);
  Must(As("a").Undo());
  EXPECT_EQ(Must(As("a").Undo()).replaces(), 5);
  EXPECT_EQ(AnswerTruly("a", 2), std::vector(asked.begin() + 4, asked.end()));
  EXPECT_EQ(Must(campaigns_.Constraints(name_)).size(), 10);
  EXPECT_EQ(Must(campaigns_.Get(name_)).progress().answer_count(), 6);
}

TEST_F(CampaignServiceTest, RetractedAnswerNoLongerBindsTheClustering) {
  settings_.set_clusters(kGroups);
  Start();
  v1::ChangeConstraintRequest change;
  change.set_campaign(name_);
  change.set_constraint_id(Say("a", 0, 3, v1::VERDICT_SAME));
  change.set_verdict(v1::VERDICT_RETRACTED);
  EXPECT_TRUE(Together(0, 3));
  Must(campaigns_.Change(change));
  EXPECT_FALSE(Together(0, 3));
  EXPECT_THAT(campaigns_.Change(change), FailsWith(StatusCode::kFailedPrecondition, "replaced by 2"));
}

TEST_F(CampaignServiceTest, ContradictionIsStoredAndListedWithItsChain) {
  Start();
  Say("a", 0, 4, v1::VERDICT_SAME);
  Say("a", 8, 4, v1::VERDICT_SAME);
  Say("b", 0, 8, v1::VERDICT_DIFFERENT);
  const std::vector<v1::Conflict> conflicts = Must(campaigns_.Conflicts(name_));
  ASSERT_EQ(conflicts.size(), 1);
  std::set<int64_t> ids = {conflicts[0].overruled().id()};
  for (const v1::Constraint& link : conflicts[0].chain()) ids.insert(link.id());
  EXPECT_THAT(ids, testing::ElementsAre(1, 2, 3));
  EXPECT_TRUE(Must(campaigns_.Constraints(name_)).at(conflicts[0].overruled().id() - 1).overruled());
  EXPECT_EQ(Must(campaigns_.Annotators(name_)).at(0).answer_count(), 2);
}

TEST_F(CampaignServiceTest, NoAnswerOverrulesARuling) {
  Start();
  v1::ImportConstraintsRequest ruling;
  ruling.set_campaign(name_);
  ruling.set_ruling(true);
  *ruling.add_pairs() = MakeAnswer(0, 3, v1::VERDICT_SAME);
  Must(campaigns_.Import(ruling));
  for (const std::string annotator : {"a", "b", "c", "owner"}) Say(annotator, 0, 3, v1::VERDICT_DIFFERENT);
  EXPECT_TRUE(Together(0, 3));
}

TEST_F(CampaignServiceTest, BudgetEndsTheCampaignUntilItIsRaised) {
  settings_.set_budget(5);
  Start();
  EXPECT_EQ(AnswerTruly("a", 100).size(), 5);
  EXPECT_EQ(Must(As("b").Next()).state(), v1::Campaign::STATE_BUDGET_SPENT);
  settings_.set_name(name_);
  settings_.set_budget(7);
  EXPECT_EQ(Must(campaigns_.Update(settings_, {"budget"})).state(), v1::Campaign::STATE_ACTIVE);
  server_.Restart();
  EXPECT_EQ(AnswerTruly("a", 100).size(), 2);
}

TEST_F(CampaignServiceTest, CampaignEndsWhenEveryRowIsPlaced) {
  settings_.set_dataset(UploadGroups(6, 16));
  Start();
  EXPECT_LT(AnswerTruly("a", 200).size(), 200);
  EXPECT_EQ(Must(campaigns_.Get(name_)).state(), v1::Campaign::STATE_EXHAUSTED);
  EXPECT_DOUBLE_EQ(Must(campaigns_.Clustering(name_)).agreement().ari(), 1);
}

TEST_F(CampaignServiceTest, LabelledRowsBecomeNamedNeighborhoodsAcrossImports) {
  Start();
  for (const int first : {0, 8}) {
    v1::ImportConstraintsRequest request;
    request.set_campaign(name_);
    for (int row = first; row < first + 8; ++row) {
      v1::LabelledRow& labelled = *request.add_labelled_rows();
      labelled.set_row(row);
      labelled.set_label(fmt::format("group {}", row % kGroups));
    }
    Must(campaigns_.Import(request));
  }
  server_.Restart();
  const v1::Result clustering = Must(campaigns_.Clustering(name_));
  const std::vector<v1::Neighborhood> neighborhoods = Must(campaigns_.Neighborhoods(name_));
  ASSERT_EQ(neighborhoods.size(), kGroups);
  for (const v1::Neighborhood& neighborhood : neighborhoods) {
    const int64_t group = neighborhood.rows(0);
    EXPECT_THAT(neighborhood.rows(), testing::ElementsAre(group, group + 4, group + 8, group + 12));
    const auto cluster = std::ranges::find(clustering.clusters(), neighborhood.cluster(), &v1::Cluster::id);
    ASSERT_NE(cluster, clustering.clusters().end());
    EXPECT_EQ(cluster->display_name(), fmt::format("group {}", group));
  }
  EXPECT_EQ(Must(campaigns_.Get(name_)).progress().answer_count(), 0);
}

TEST_F(CampaignServiceTest, RepeatedImportCannotNameARowThatDoesNotExist) {
  Start();
  v1::ImportConstraintsRequest request;
  request.set_campaign(name_);
  request.set_request_id("reused");
  *request.add_pairs() = Truth({0, 1});
  Must(campaigns_.Import(request));
  v1::LabelledRow& labelled = *request.add_labelled_rows();
  labelled.set_row(int64_t{1} << 40);
  labelled.set_label("far");
  EXPECT_THAT(campaigns_.Import(request), FailsWith(StatusCode::kInvalidArgument, "There is no row"));
  EXPECT_FALSE(Together(0, 1));
}

TEST_F(CampaignServiceTest, ExportEndsWithTheNamesThatClustersHave) {
  Start();
  v1::ImportConstraintsRequest import;
  import.set_campaign(name_);
  for (const char* label : {"first", "merged", "third"}) {
    v1::LabelledRow& labelled = *import.add_labelled_rows();
    labelled.set_row(import.labelled_rows_size() - 1);
    labelled.set_label(label);
  }
  Must(campaigns_.Import(import));
  v1::MergeClustersRequest merge;
  merge.set_campaign(name_);
  for (const int row : {0, 1}) merge.add_clusters(Labels().clusters(row));
  Must(campaigns_.MergeClusters(merge));

  v1::ExportConstraintsRequest request;
  request.set_campaign(name_);
  const std::string csv = Must(campaigns_.ExportConstraints(request));
  EXPECT_THAT(csv, testing::StartsWith("left,right,verdict,annotator,time,source,id,status,left_id,right_id,label\n"));
  EXPECT_THAT(csv, testing::EndsWith(",\n0,,,,,,,,r0,,first\n2,,,,,,,,r2,,third\n"));
}

TEST_F(CampaignServiceTest, StoredNeighborhoodsLoseTheRowsOfAnUndoneAnswer) {
  Start();
  const auto placed_rows = [&] {
    std::multiset<int64_t> rows;
    for (const v1::Neighborhood& one : Must(campaigns_.Neighborhoods(name_))) {
      rows.insert(one.rows().begin(), one.rows().end());
    }
    return rows;
  };
  Say("a", 0, 4, v1::VERDICT_SAME);
  Say("a", 0, 8, v1::VERDICT_SAME);
  EXPECT_THAT(placed_rows(), testing::ElementsAre(0, 4, 8));
  Must(As("a").Undo());
  Say("a", 0, 12, v1::VERDICT_SAME);
  EXPECT_THAT(placed_rows(), testing::ElementsAre(0, 4, 12));
}

TEST_F(CampaignServiceTest, ScatteredPairsHoldAndDoNotSpoilTheClustering) {
  for (const int clusters : {0, kGroups}) {
    settings_.set_clusters(clusters);
    Start();
    const double before = Must(campaigns_.Clustering(name_)).agreement().ari();
    v1::ImportConstraintsRequest request;
    request.set_campaign(name_);
    std::mt19937 random(clusters);
    while (request.pairs_size() < 60) {
      const Pair pair = {random() % kRows, random() % kRows};
      if (pair.first != pair.second) *request.add_pairs() = Truth(pair);
    }
    Must(campaigns_.Import(request));
    EXPECT_GT(Must(campaigns_.Clustering(name_)).agreement().ari(), before - 0.1);
    const v1::Assignments labels = Labels();
    for (const v1::Answer& pair : request.pairs()) {
      EXPECT_EQ(labels.clusters(pair.left()) == labels.clusters(pair.right()), pair.verdict() == v1::VERDICT_SAME);
    }
  }
}

TEST_F(CampaignServiceTest, ClustersKeepTheirIdsAndNamesAndCanBeMerged) {
  Start();
  AnswerTruly("a", 40);
  const std::vector<v1::Neighborhood> before = Must(campaigns_.Neighborhoods(name_));
  ASSERT_EQ(before.size(), kGroups);
  Must(campaigns_.NameCluster(name_, before[0].cluster(), "first"));
  EXPECT_THAT(campaigns_.NameCluster(name_, before[1].cluster(), "first"),
              FailsWith(StatusCode::kAlreadyExists, "first"));
  AnswerTruly("a", 20);
  const v1::Assignments later = Labels();
  for (const v1::Neighborhood& old : before) EXPECT_EQ(later.clusters(old.rows(0)), old.cluster());

  v1::MergeClustersRequest merge;
  merge.set_campaign(name_);
  merge.add_clusters(before[0].cluster());
  merge.add_clusters(before[1].cluster());
  const v1::Result merged = Must(campaigns_.MergeClusters(merge));
  EXPECT_EQ(merged.cluster_count(), kGroups - 1);
  const v1::Assignments labels = Labels();
  const int id = labels.clusters(before[0].rows(0));
  for (const int64_t row : before[1].rows()) EXPECT_EQ(labels.clusters(row), id);
  EXPECT_EQ(std::ranges::find(merged.clusters(), id, &v1::Cluster::id)->display_name(), "first");
}

TEST_F(CampaignServiceTest, SnapshotStaysWhileAnsweringGoesOnAndAfterTheCampaignIsDeleted) {
  settings_.set_clusters(kGroups);
  Start();
  AnswerTruly("a", 40);
  const std::string snapshot = Must(campaigns_.Snapshot(name_)).name();
  const v1::Assignments frozen = Labels();
  for (int round = 0; round < 10; ++round) {
    AnswerTruly("a", 1);
    Labels();
  }
  EXPECT_THAT(campaigns_.Delete(name_), FailsWith(StatusCode::kFailedPrecondition, "--force"));
  Must(campaigns_.Delete(name_, true));
  EXPECT_THAT(As("a").Next(), FailsWith(StatusCode::kNotFound, name_));
  EXPECT_THAT(Must(client_.results().Assignments(snapshot)).clusters(), testing::ElementsAreArray(frozen.clusters()));
  const v1::Assignments placed = Must(client_.results().Predict(snapshot, CsvFile("x,y\n0,0\n10,0\n0,10\n10,10\n")));
  for (int group = 0; group < kGroups; ++group) {
    int agreeing = 0;
    for (int row = group; row < kRows; row += kGroups) agreeing += frozen.clusters(row) == placed.clusters(group);
    EXPECT_GT(agreeing, 45);
  }
}

TEST_F(CampaignServiceTest, AppendedRowsAreTakenInWithNoAnswerLost) {
  Start();
  const std::vector<Pair> asked = AnswerTruly("a", 30);
  Must(client_.datasets().Upload(CsvFile(GroupsCsv(kRows, 80, 2.5)), {.append_to = settings_.dataset()}));
  Say("a", kRows + 4, 0, v1::VERDICT_SAME);
  const v1::Assignments labels = Labels();
  ASSERT_EQ(labels.clusters_size(), kRows + 80);
  EXPECT_EQ(labels.clusters(kRows + 4), labels.clusters(0));
  for (const auto& [left, right] : asked) {
    EXPECT_EQ(labels.clusters(left) == labels.clusters(right), left % kGroups == right % kGroups);
  }
  EXPECT_EQ(Must(campaigns_.Get(name_)).progress().answer_count(), 31);
}

TEST_F(CampaignServiceTest, ClustersKeepTheirIdsWhenRowsAreAppended) {
  settings_.set_dataset(UploadGroups(1));
  settings_.set_clusters(kGroups);
  Start();
  for (int round = 0; round < 3; ++round) {
    const v1::Assignments before = Labels();
    Must(client_.datasets().Upload(CsvFile(GroupsCsv(kRows + (4 * round), 4, 1)), {.append_to = settings_.dataset()}));
    if (round == 2) server_.Restart();
    const v1::Assignments after = Labels();
    for (int row = 0; row < after.clusters_size(); ++row)
      ASSERT_EQ(after.clusters(row), before.clusters(row % kGroups));
    AnswerTruly("a", 10);
  }
}

TEST_F(CampaignServiceTest, AnAnswerDoesNotReplaceAnImportUnderTheSameName) {
  Start();
  v1::ImportConstraintsRequest import;
  import.set_campaign(name_);
  import.set_annotator("a");
  *import.add_pairs() = MakeAnswer(2, 5, v1::VERDICT_SAME);
  Must(campaigns_.Import(import));
  Say("a", 2, 5, v1::VERDICT_SKIP);
  EXPECT_TRUE(Together(2, 5));
}

TEST_F(CampaignServiceTest, ClustersMergeBeforeAnyAnswer) {
  settings_.set_clusters(kGroups);
  for (int other = 1; other < kGroups; ++other) {
    Start();
    v1::MergeClustersRequest merge;
    merge.set_campaign(name_);
    merge.add_clusters(0);
    merge.add_clusters(other);
    EXPECT_EQ(Must(campaigns_.MergeClusters(merge)).cluster_count(), kGroups - 1);
  }
}

TEST_F(CampaignServiceTest, TeamOnStreamsLosesNoAnswerToAKill) {
  Start();
  AnswerTruly("first", 20);
  std::mutex mutex;
  std::map<int64_t, Pair> acknowledged;
  std::vector<std::jthread> team;
  team.reserve(8);
  for (int member = 0; member < 8; ++member) {
    team.emplace_back([&, stream = As(fmt::format("member {}", member)).OpenStream()] {
      std::vector<v1::Answer> answers;
      for (int round = 0; round < 10; ++round) {
        const v1::SubmitAnswersResponse response = Must(stream(answers, 2));
        const std::lock_guard lock(mutex);
        for (size_t i = 0; i < answers.size(); ++i) {
          acknowledged[response.constraint_ids(i)] = {answers[i].left(), answers[i].right()};
        }
        answers.clear();
        for (const Pair& pair : RowsOf(response.next())) answers.push_back(Truth(pair));
      }
    });
  }
  team.front().join();
  server_.Restart();
  team.clear();
  server_.Restart();
  const std::vector<v1::Constraint> log = Must(campaigns_.Constraints(name_));
  EXPECT_GT(acknowledged.size(), 50);
  EXPECT_EQ(log.size(), 20 + acknowledged.size());
  for (const auto& [id, pair] : acknowledged) EXPECT_EQ(Pair(log.at(id - 1).left(), log.at(id - 1).right()), pair);
}

TEST_F(CampaignServiceTest, ExportHoldsOnlyWhatStandsUnlessAskedForTheHistory) {
  Start();
  Say("=a", 0, 4, v1::VERDICT_SAME);
  Say("=a", 0, 1, v1::VERDICT_SAME);
  Must(As("=a").Undo());
  v1::ExportConstraintsRequest request;
  request.set_campaign(name_);
  EXPECT_THAT(Must(campaigns_.ExportConstraints(request)),
              testing::MatchesRegex("left,right,verdict,annotator,time,source,id,status,left_id,right_id\n"
                                    "0,4,same,'=a,[^,]*Z,answer,1,holds,r0,r4\n"));
  request.set_history(true);
  EXPECT_THAT(Must(campaigns_.ExportConstraints(request)),
              testing::HasSubstr("answer,2,replaced,r0,r1\n0,1,retracted"));
}

class IdleCampaignTest : public ServedTest {
 protected:
  IdleCampaignTest() : ServedTest({"--campaign-idle-seconds", "0"}) {}
};

TEST_F(IdleCampaignTest, LeavesMemoryAndComesBackWithItsAnswers) {
  v1::Campaign campaign;
  campaign.set_dataset(UploadGroups());
  const std::string name = Must(client_.campaigns().Create(campaign)).name();
  Must(client_.campaigns().Join(name, "a").Submit({MakeAnswer(0, 4, v1::VERDICT_SAME)}));
  // Leases go with the campaign, so only then can another annotator get the same question.
  const Pair leased = RowsOf(Must(client_.campaigns().Join(name, "a").Next())).at(0);
  for (int second = 0; Must(client_.campaigns().List()).at(0).progress().answer_count() == 0; ++second) {
    ASSERT_LT(second, 60);
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  EXPECT_EQ(RowsOf(Must(client_.campaigns().Join(name, "b").Next())).at(0), leased);
  EXPECT_EQ(Must(client_.campaigns().Constraints(name)).at(0).right(), 4);
}

}  // namespace
}  // namespace akin
