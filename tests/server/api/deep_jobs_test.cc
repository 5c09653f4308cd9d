#include <cstdio>
#include <fstream>
#include <thread>

#include "client/matrices.h"
#include "tests/server/api/served_test.h"

namespace akin {
namespace {

class DeepJobTest : public ServedTest {
 protected:
  using Options = std::map<std::string, std::string>;

  v1::Job DeepJob(Options options = {}) const {
    v1::Job job = KMeansJob(dataset_);
    job.set_method("deep");
    options.insert({{"layers", "32,32"}, {"epochs", "15"}});
    job.mutable_options()->insert(options.begin(), options.end());
    return job;
  }

  v1::Job UpdateJob(const std::string& result) const {
    v1::Job job = KMeansJob(dataset_, 0);
    job.set_method("deep");
    (*job.mutable_options())["update"] = result;
    return job;
  }

  v1::Result Finished(const v1::Job& job) {
    return Must(client_.results().Get(Must(client_.jobs().Run(job)).result()));
  }

  // The first epoch, from `least` on, that the job's progress is seen to name.
  int AwaitEpoch(const std::string& job, int least) {
    for (int epoch = 0;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      const v1::Job now = Must(client_.jobs().Get(job));
      if (now.state() > v1::Job::STATE_RUNNING) return -1;
      if (std::sscanf(now.progress().stage().c_str(), "Epoch %d:", &epoch) == 1 && epoch >= least) return epoch;
    }
  }

  std::string dataset_ = UploadGroups();
};

TEST_F(DeepJobTest, StoredModelGivesTheSameCodesForItsRowsAsForAFileOfThem) {
  const v1::Result result = Finished(DeepJob());
  EXPECT_EQ(result.agreement().ari(), 1);
  ASSERT_EQ(result.epochs_size(), 15 + 33);
  EXPECT_LT(result.epochs(14).total(), result.epochs(0).total());
  server_.Restart();
  const v1::Assignments stored = Must(client_.results().Codes(result.name()));
  const v1::Assignments placed = Must(client_.results().Predict(result.name(), CsvFile(GroupsCsv(0, kRows, 1)), true));
  EXPECT_EQ(stored.codes().values_size(), kRows * result.code_size());
  EXPECT_EQ(stored.codes().reconstruction_errors_size(), kRows);
  EXPECT_GT(stored.codes().memberships(stored.clusters(0)), 0.5);
  EXPECT_EQ(placed.codes().SerializeAsString(), stored.codes().SerializeAsString());
}

TEST_F(DeepJobTest, LongCodesComeInSeveralMessages) {
  constexpr int kLong = 600;
  const Eigen::MatrixXd rows = Eigen::MatrixXd::Random(kLong, 3);
  dataset_ = Must(client_.datasets().Upload(client::FromMatrix(rows))).name();
  const std::string result =
      Finished(DeepJob({{"code_size", "1024"}, {"epochs", "1"}, {"clustering_epochs", "1"}})).name();
  const v1::Assignments stored = Must(client_.results().Codes(result));
  const v1::Assignments placed = Must(client_.results().Predict(result, client::FromMatrix(rows), true));
  EXPECT_EQ(stored.codes().values_size(), kLong * 1024);
  EXPECT_TRUE(placed.codes().SerializeAsString() == stored.codes().SerializeAsString());
  for (int row = 0; row < kLong; ++row) {
    const float* memberships = &stored.codes().memberships()[row * kGroups];
    ASSERT_EQ(std::max_element(memberships, memberships + kGroups) - memberships, stored.clusters(row));
  }
}

TEST_F(DeepJobTest, UpdateKeepsIdsAndOpensAClusterForAppendedRowsOfANewKind) {
  const std::string first = Finished(DeepJob()).name();
  EXPECT_THAT(client_.jobs().Create(UpdateJob(first)), FailsWith(absl::StatusCode::kFailedPrecondition, "Append"));
  std::string csv = "key,x,y,truth\n";
  for (int row = 0; row < 49; ++row)
    csv += fmt::format("n{},{},{},new\n", row, 25 + (0.3 * (row % 7)), -10 + (0.04 * row));
  Must(client_.datasets().Upload(CsvFile(csv), {.append_to = dataset_}));
  const v1::Result updated = Finished(UpdateJob(first));
  EXPECT_EQ(updated.agreement().ari(), 1);
  EXPECT_THAT(updated.notes(), testing::Contains(testing::HasSubstr("opened cluster 4. 100.0%")));
  const v1::Assignments after = Must(client_.results().Assignments(updated.name()));
  EXPECT_THAT(Must(client_.results().Assignments(first)).clusters(),
              testing::ElementsAreArray(after.clusters().data(), kRows));

  v1::Job rescaled = UpdateJob(first);
  rescaled.mutable_features()->set_scale(v1::SCALE_NONE);
  EXPECT_THAT(client_.jobs().Create(rescaled), FailsWith(absl::StatusCode::kInvalidArgument, "feature options"));
  EXPECT_THAT(client_.jobs().Create(UpdateJob(Finished(KMeansJob(dataset_)).name())),
              FailsWith(absl::StatusCode::kFailedPrecondition, "kmeans"));
  dataset_ = UploadGroups(1, 400);
  EXPECT_THAT(client_.jobs().Create(UpdateJob(first)), FailsWith(absl::StatusCode::kInvalidArgument, "that dataset"));
}

TEST_F(DeepJobTest, JobsClusterTheCodesOrSubspaceOfAResult) {
  for (const std::string method : {"deep", "lda-kmeans", "adr", "dis-kmeans"}) {
    v1::Job learning = method == "deep" ? DeepJob() : KMeansJob(dataset_);
    learning.set_method(method);
    if (method == "dis-kmeans") (*learning.mutable_options())["kernel"] = "gaussian";
    const v1::Result learned = Finished(learning);
    v1::Job job = KMeansJob(dataset_);
    job.mutable_features()->set_codes_of(learned.name());
    const v1::Result result = Finished(job);
    EXPECT_EQ(result.agreement().ari(), 1) << method;
    EXPECT_EQ(result.dimensions(), learned.code_size()) << method;
    EXPECT_EQ(Must(client_.results().Predict(result.name(), CsvFile("x,y\n0,0\n"))).clusters(0),
              Must(client_.results().Assignments(result.name())).clusters(0));
    job.mutable_features()->set_components(1);
    EXPECT_THAT(client_.jobs().Create(job), FailsWith(absl::StatusCode::kInvalidArgument, "--codes-of"));
  }
  v1::Job job = KMeansJob(dataset_);
  job.mutable_features()->set_codes_of(Finished(job).name());
  EXPECT_THAT(client_.jobs().Create(job), FailsWith(absl::StatusCode::kFailedPrecondition, "learns no codes"));
  EXPECT_THAT(client_.results().Codes(job.features().codes_of()),
              FailsWith(absl::StatusCode::kFailedPrecondition, "learns no codes"));
}

TEST_F(DeepJobTest, CodesNeverComeFromALabel) {
  client::UploadOptions options;
  options.columns.emplace_back().set_name("y");
  options.columns[0].set_role(v1::COLUMN_ROLE_LABEL);
  v1::Job job = KMeansJob(Must(client_.datasets().Upload(CsvFile(GroupsCsv(0, 40, 1)), options)).name());
  job.mutable_features()->set_codes_of(Finished(DeepJob()).name());
  EXPECT_THAT(client_.jobs().Run(job), FailsWith(absl::StatusCode::kInvalidArgument, "\"y\", which is not a feature"));
}

TEST_F(DeepJobTest, CampaignOnCodesOutlivesTheirResultAndTakesInNewRows) {
  const v1::Result learned = Finished(DeepJob());
  v1::Campaign wanted;
  wanted.set_dataset(dataset_);
  wanted.set_clusters(kGroups);
  wanted.mutable_features()->set_codes_of(learned.name());
  const std::string campaign = Must(client_.campaigns().Create(wanted)).name();
  Must(client_.jobs().Delete(learned.source()));
  server_.Restart();
  Must(client_.datasets().Upload(CsvFile(GroupsCsv(kRows, 40, 1)), {.append_to = dataset_}));
  const v1::Result clustering = Must(client_.campaigns().Clustering(campaign));
  EXPECT_EQ(clustering.dimensions(), learned.code_size());
  EXPECT_EQ(clustering.row_count(), kRows + 40);
  EXPECT_EQ(clustering.agreement().ari(), 1);
}

TEST_F(DeepJobTest, SparsityGoesWithLocalityUnlessItIsGiven) {
  EXPECT_EQ(Finished(DeepJob({{"locality", "0"}})).epochs(0).sparsity(), 0);
  EXPECT_GT(Finished(DeepJob({{"locality", "0"}, {"sparsity", "0.01"}})).epochs(0).sparsity(), 0);
}

TEST_F(DeepJobTest, DivergenceFailsTheJobAndStoresNoResult) {
  EXPECT_THAT(client_.jobs().Run(DeepJob({{"learning_rate", "1000"}})),
              FailsWith(absl::StatusCode::kOutOfRange, "learning_rate"));
  EXPECT_TRUE(Must(client_.results().List()).empty());
}

TEST_F(DeepJobTest, TrainingGoesOnAfterEachKillAndItsCheckpointGoesWithTheJob) {
  const std::string job = Must(client_.jobs().Create(DeepJob(
                                   {{"epochs", "10000"}, {"clustering_epochs", "10000"}, {"checkpoint_seconds", "0"}})))
                              .name();
  int epoch = AwaitEpoch(job, 50);
  for (int kill = 0; kill < 3; ++kill) {
    server_.Restart();
    const int resumed = AwaitEpoch(job, 0);
    ASSERT_GE(resumed, epoch);
    epoch = AwaitEpoch(job, resumed + 2);
  }

  server_.Kill();
  const std::filesystem::path folder = server_.data_dir() / "checkpoints";
  for (const auto& file : std::filesystem::directory_iterator(folder / "1")) std::ofstream(file.path()) << "damage";
  std::filesystem::create_directory(folder / "7");
  server_.Restart();
  EXPECT_GT(AwaitEpoch(job, 0), 0);
  EXPECT_FALSE(exists(folder / "7"));
  Must(client_.jobs().Cancel(job));
  while (!is_empty(folder)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace
}  // namespace akin
