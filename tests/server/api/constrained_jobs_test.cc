#include <set>
#include <tuple>

#include "tests/server/api/served_test.h"

namespace akin {
namespace {

class ConstrainedJobTest : public ServedTest {
 protected:
  std::string UploadPairs(std::string_view csv) const { return Must(client_.datasets().Upload(CsvFile(csv))).name(); }

  absl::StatusOr<v1::Job> RunUnder(const std::string& method, const std::string& constraints, int clusters = kGroups) {
    v1::Job job = KMeansJob(dataset_, clusters);
    job.set_method(method);
    (*job.mutable_options())["constraints"] = constraints;
    return client_.jobs().Run(job);
  }

  v1::Result ResultUnder(const std::string& method, const std::string& constraints, int clusters = kGroups) {
    return Must(client_.results().Get(Must(RunUnder(method, constraints, clusters)).result()));
  }

  // Answers that the groups with the same x belong together.
  std::string AnswerByColumn(int answers) {
    v1::Campaign settings;
    settings.set_dataset(dataset_);
    settings.set_clusters(2);
    std::string name = Must(client_.campaigns().Create(settings)).name();
    const client::Annotator annotator = client_.campaigns().Join(name, "a");
    for (int answer = 0; answer < answers; ++answer) {
      const v1::Question question = Must(annotator.Next()).questions(0);
      const bool same = question.left().index() % 2 == question.right().index() % 2;
      Must(annotator.Submit({client::MakeAnswer(question, same ? v1::VERDICT_SAME : v1::VERDICT_DIFFERENT)}));
    }
    return name;
  }

  std::string dataset_ = UploadGroups();
};

TEST_F(ConstrainedJobTest, EachMethodFollowsACampaignAndItsModelPlacesNewRows) {
  const std::string campaign = AnswerByColumn(30);
  for (const std::string method : {"guided", "cop-kmeans", "pck-means", "mpck-means"}) {
    const v1::Result result = ResultUnder(method, campaign, 2);
    EXPECT_EQ(result.constraints().constraint_count(), 30) << method;
    EXPECT_EQ(result.constraints().broken_count(), 0) << method;
    EXPECT_THAT(result.notes(), testing::Not(testing::Contains(testing::HasSubstr("scattered")))) << method;
    const v1::Assignments stored = Must(client_.results().Assignments(result.name()));
    EXPECT_NE(stored.clusters(0), stored.clusters(1)) << method;
    EXPECT_THAT(Must(client_.results().Predict(result.name(), CsvFile("x,y\n0,0\n0,10\n10,0\n10,10\n"))).clusters(),
                testing::ElementsAre(stored.clusters(0), stored.clusters(0), stored.clusters(1), stored.clusters(1)))
        << method;
  }
}

TEST_F(ConstrainedJobTest, AnExportWithHistoryGivesOnlyTheAnswersThatHold) {
  v1::ExportConstraintsRequest request;
  request.set_campaign(AnswerByColumn(10));
  request.set_history(true);
  Must(client_.campaigns().Join(request.campaign(), "a").Undo());
  const int cluster = Must(client_.campaigns().Clustering(request.campaign())).clusters(0).id();
  Must(client_.campaigns().NameCluster(request.campaign(), cluster, "no constraint"));
  const std::string pairs = UploadPairs(Must(client_.campaigns().ExportConstraints(request)));
  EXPECT_EQ(ResultUnder("cop-kmeans", pairs, 2).constraints().constraint_count(), 9);
}

TEST_F(ConstrainedJobTest, BrokenConstraintsAreListed) {
  const std::string pairs = UploadPairs("Verdict,Left,Right\nSame,0,4\n same ,0,3.0\nskip,1,2\ndifferent,1,2\n");
  const v1::ConstraintReport report = ResultUnder("pck-means", pairs).constraints();
  EXPECT_EQ(report.constraint_count(), 3);
  ASSERT_EQ(report.broken_size(), 1);
  EXPECT_EQ(std::tuple(report.broken(0).left(), report.broken(0).right(), report.broken(0).same()),
            std::tuple(0, 3, true));
  EXPECT_EQ(ResultUnder("cop-kmeans", pairs).constraints().broken_count(), 0);
}

TEST_F(ConstrainedJobTest, GuidedStillFindsTheGroupsUnderScatteredPairs) {
  std::string csv = "left,right,verdict\n";
  for (int row = 0; row < 100; ++row)
    csv += fmt::format("{},{},{}\n", row, row + 100 + (row % 3), row % 3 == 0 ? "same" : "different");
  const v1::Result result = ResultUnder("guided", UploadPairs(csv));
  const v1::Assignments stored = Must(client_.results().Assignments(result.name()));
  for (int row = kGroups; row < kRows; ++row) ASSERT_EQ(stored.clusters(row), stored.clusters(row % kGroups)) << row;
  EXPECT_EQ(std::set(stored.clusters().begin(), stored.clusters().end()).size(), kGroups);
}

TEST_F(ConstrainedJobTest, BadConstraintsAreRefusedWithTheirPlace) {
  const auto refuses = [&](const std::string& constraints, const std::string& text) {
    EXPECT_THAT(RunUnder("cop-kmeans", constraints), FailsWith(absl::StatusCode::kInvalidArgument, text));
  };
  refuses("", "--constraints");
  refuses(UploadPairs("left,right,answer\n0,1,same\n"), R"(no column "verdict")");
  const std::string start = "left,right,verdict\n0,4,same\n";
  refuses(UploadPairs(start + "1,240,same\n"), R"(Constraint 2 of 2, column "right": "240" is not a row number)");
  refuses(UploadPairs(start + "1.5,2,same\n"), R"("1.5" is not a row number)");
  refuses(UploadPairs(start + ",2,same\n"), R"("" is not a row number)");
  refuses(UploadPairs(start + "2,2,same\n"), "A pair needs two rows");
  refuses(UploadPairs(start + "1,2,yes\n"), R"("yes" is not a verdict)");
  refuses(UploadPairs(start + "4,8,same\n8,0,different\n"), "8 = 4 = 0");
}

}  // namespace
}  // namespace akin
