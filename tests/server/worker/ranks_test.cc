// Workers of several ranks, under a real mpirun.

#include "client/matrices.h"
#include "tests/server/worker/worker_test.h"
#include "tests/support/random_matrix.h"

namespace akin {
namespace {

class RanksTest : public WorkerTest {
 protected:
  void SetUp() override {
    if (std::string_view(AKIN_MPIRUN).empty()) GTEST_SKIP() << "akin-worker is built without MPI.";
  }

  // Numbers with gaps, a category, a text and weights, appended in two uneven parts.
  std::string UploadMixedToBoth() {
    Random random(1);
    const auto rows = [&](int count) {
      std::string csv = "x,y,colour,note,w\n";
      for (int row = 0; row < count; ++row) {
        const std::string y = row % 50 == 7 ? "" : fmt::format("{:.3f}", 100 * random.Normal());
        csv += fmt::format("{:.3f},{},c{},", random.Normal(), y, random.Below(3));
        for (int word = 0; word < 4; ++word) csv += std::string(5, static_cast<char>('a' + random.Below(20))) + " ";
        csv += fmt::format(",{}\n", random.Below(4));
      }
      return CsvFile(csv);
    };
    client::UploadOptions options;
    options.columns.resize(2);
    options.columns[0].set_name("w");
    options.columns[0].set_role(v1::COLUMN_ROLE_WEIGHT);
    options.columns[1].set_name("note");
    options.columns[1].set_type(v1::COLUMN_TYPE_TEXT);
    return UploadToBoth(rows(3500), {.append_to = UploadToBoth(rows(5001), options)});
  }

  static double Objective(const client::Client& client, const v1::Job& job) {
    return Must(client.results().Get(Must(client.jobs().Run(job)).result())).metrics().objective();
  }
};

struct RankCountTest : RanksTest, testing::WithParamInterface<int> {};

TEST_P(RankCountTest, KMeansGivesTheClustersOfTheServerAloneAndTheOthersItsQuality) {
  WorkerProcess worker(server_.address(), "ranks", GetParam());
  std::vector<v1::Job> jobs(3, KMeansJob("", 12));
  jobs[0].set_dataset(UploadBlurToBoth(10'000));
  jobs[1].set_dataset(UploadToBoth(client::FromMatrix(FloatMatrix(NormalMatrix(9000, 10, 1).cast<float>()))));
  jobs[1].mutable_features()->set_scale(v1::SCALE_STANDARD);
  jobs[2].set_dataset(UploadMixedToBoth());
  jobs[2].mutable_features()->set_text_dimensions(8);
  for (const v1::Job& job : jobs) {
    SCOPED_TRACE(job.dataset());
    ExpectSameAsAlone(job, Must(client_.jobs().Run(job)));
  }
  for (const std::string method : {"kmeans-search", "partial-merge"}) {
    v1::Job job = KMeansJob(jobs[0].dataset(), 6);
    job.set_method(method);
    EXPECT_NEAR(Objective(client_, job) / Objective(alone_, job), 1, 0.005) << method;
  }
  const std::vector<std::string> spread =
      absl::StrSplit(worker.process().Errors(), fmt::format("in {} process", GetParam()));
  EXPECT_EQ(spread.size() - 1, 5) << worker.process().Errors();
}

INSTANTIATE_TEST_SUITE_P(Ranks, RankCountTest, testing::Values(1, 2, 4));

TEST_F(RanksTest, AKilledRanksJobRunsAgainElsewhere) {
  const v1::Job job = LongJob();
  const std::string name = Must(client_.jobs().Create(job)).name();
  WorkerProcess first(server_.address(), "first", 2);
  AwaitMidJob(name, "first");
  ASSERT_EQ(first.Ranks().size(), 2);
  kill(first.Ranks()[1], SIGKILL);
  const WorkerProcess second(server_.address(), "second");
  EXPECT_NE(first.process().Wait().exit_code, 0);
  ExpectOneRightResult(job, name, "second");
  EXPECT_THAT(server_.Log(), testing::HasSubstr("lost its worker first"));
}

TEST_F(RanksTest, StayInStepThroughACancelAFailureAndJobsThatTheyCannotSpread) {
  WorkerProcess worker(server_.address(), "ranks", 3);
  const v1::Job endless = LongJob(/*endless=*/true);
  const std::string name = Must(client_.jobs().Create(endless)).name();
  AwaitMidJob(name, "ranks");
  Must(client_.jobs().Cancel(name));

  // Only the last rank can see what is wrong.
  std::string csv = "x,w\n";
  for (int row = 0; row < 9000; ++row) csv += fmt::format("{}.5,{}\n", row % 97, row == 8999 ? 1e40 : 1);
  client::UploadOptions weighted;
  weighted.columns.emplace_back().set_name("w");
  weighted.columns[0].set_role(v1::COLUMN_ROLE_WEIGHT);
  EXPECT_THAT(client_.jobs().Run(KMeansJob(UploadToBoth(CsvFile(csv), weighted))),
              FailsWith(absl::StatusCode::kInvalidArgument, "Row 8999 has the weight"));

  v1::Job unspread = KMeansJob(endless.dataset());
  unspread.set_method("minkowski");
  for (const v1::Job& job : {unspread, KMeansJob(UploadBlurToBoth(kRows)), KMeansJob(endless.dataset())}) {
    ExpectSameAsAlone(job, Must(client_.jobs().Run(job)));
  }

  const std::string interrupted = Must(client_.jobs().Create(endless)).name();
  AwaitMidJob(interrupted, "ranks");
  kill(worker.Ranks()[2], SIGTERM);
  EXPECT_EQ(worker.process().Wait().exit_code, 0);
  EXPECT_THAT(server_.Log(), testing::HasSubstr(interrupted + " is back from ranks"));
}

}  // namespace
}  // namespace akin
