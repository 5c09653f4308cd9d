// What a worker runs, and who may be one.

#include "tests/server/worker/worker_test.h"

namespace akin {
namespace {

using testing::HasSubstr;

TEST_F(WorkerTest, EveryMethodGivesWhatTheServerAloneGives) {
  WorkerProcess worker(server_.address(), "a");
  const std::string dataset = UploadBlurToBoth(kRows);
  const std::string pairs = UploadToBoth(CsvFile("left,right,verdict\n0,1,same\n2,3,same\n0,4,different\n"));
  for (const v1::Method& method : Must(client_.jobs().Methods())) {
    SCOPED_TRACE(method.name());
    v1::Job job = KMeansJob(dataset);
    job.set_method(method.name());
    for (const v1::MethodOption& option : method.options()) {
      if (option.name() == "constraints") (*job.mutable_options())[option.name()] = pairs;
      if (option.name().ends_with("epochs")) (*job.mutable_options())[option.name()] = "2";
    }
    const v1::Job finished = Must(client_.jobs().Run(job));
    EXPECT_EQ(finished.worker(), "a");
    ExpectSameAsAlone(job, finished);
  }
  worker.process().Signal(SIGTERM);
  EXPECT_EQ(worker.process().Wait().exit_code, 0);
  EXPECT_TRUE(worker.ScratchIsEmpty());
}

TEST_F(WorkerTest, JobsReadTheCentersWordVectorsAndCampaignsThatTheyName) {
  const WorkerProcess worker(server_.address(), "a");
  v1::Job started = KMeansJob(UploadBlurToBoth(kRows), 2);
  (*started.mutable_options())["initial_centers"] = UploadToBoth(CsvFile("x,y\n5.5,-1.5\n5.25,11.5\n"));
  ExpectSameAsAlone(started, Must(client_.jobs().Run(started)));

  client::UploadOptions text;
  text.columns.emplace_back().set_name("note");
  text.columns[0].set_type(v1::COLUMN_TYPE_TEXT);
  v1::Job worded = KMeansJob(UploadToBoth(CsvFile("note\ncat cat\ndog cat\nbus bus\ncar bus\n"), text), 2);
  client::File vectors{scratch_.Write("vectors.txt", "cat 1 0.1\ndog 0.9 0\nbus 0 1\ncar 0.1 0.9\n")};
  vectors.options.set_format(v1::FILE_FORMAT_GLOVE);
  worded.mutable_features()->set_word_vectors(UploadToBoth(vectors));
  ExpectSameAsAlone(worded, Must(client_.jobs().Run(worded)));

  v1::Campaign settings;
  settings.set_dataset(started.dataset());
  const std::string campaign = Must(client_.campaigns().Create(settings)).name();
  const client::Annotator annotator = client_.campaigns().Join(campaign, "one");
  const v1::Question question = Must(annotator.Next()).questions(0);
  Must(annotator.Submit({client::MakeAnswer(question, v1::VERDICT_SAME)}));
  v1::Job constrained = KMeansJob(started.dataset());
  constrained.set_method("cop-kmeans");
  (*constrained.mutable_options())["constraints"] = campaign;
  const std::string result = Must(client_.jobs().Run(constrained)).result();
  EXPECT_EQ(Must(client_.results().Get(result)).constraints().constraint_count(), 1);
  const v1::Assignments found = Must(client_.results().Assignments(result));
  EXPECT_EQ(found.clusters(question.left().index()), found.clusters(question.right().index()));
}

TEST_F(WorkerTest, JobsGoOnFromTheResultsThatTheyName) {
  const WorkerProcess worker(server_.address(), "a");
  v1::Job deep = KMeansJob(UploadBlurToBoth(kRows));
  deep.set_method("deep");
  deep.mutable_options()->insert({{"layers", "16"}, {"epochs", "2"}, {"clustering_epochs", "2"}});
  const v1::Job first = Must(client_.jobs().Run(deep));
  ExpectSameAsAlone(deep, first);

  v1::Job coded = KMeansJob(deep.dataset());
  coded.mutable_features()->set_codes_of(first.result());
  ExpectSameAsAlone(coded, Must(client_.jobs().Run(coded)));

  UploadToBoth(CsvFile(GroupsCsv(kRows, 60, 6)), {.append_to = deep.dataset()});
  deep.mutable_options()->erase("layers");
  (*deep.mutable_options())["update"] = first.result();
  ExpectSameAsAlone(deep, Must(client_.jobs().Run(deep)));
}

TEST_F(WorkerTest, AWorkersSweepCanBeDerivedFromAndPredictedWith) {
  const WorkerProcess worker(server_.address(), "a");
  const std::string result = Must(client_.jobs().Run(KMeansJob(UploadGroups(), 0))).result();
  EXPECT_EQ(Must(client_.results().Derive(result, 2)).cluster_count(), 2);
  const v1::Assignments stored = Must(client_.results().Assignments(result));
  EXPECT_THAT(Must(client_.results().Predict(result, CsvFile("x,y\n0,0\n10,10\n"))).clusters(),
              testing::ElementsAre(stored.clusters(0), stored.clusters(3)));
}

TEST_F(WorkerTest, AMethodsErrorFailsTheJobAndNotTheWorker) {
  const WorkerProcess worker(server_.address(), "a");
  v1::Job job = KMeansJob(UploadGroups());
  (*job.mutable_options())["initial_centers"] = "datasets/99";
  EXPECT_THAT(client_.jobs().Run(job), FailsWith(absl::StatusCode::kNotFound, "datasets/99"));
  EXPECT_EQ(Must(client_.jobs().Run(KMeansJob(job.dataset()))).worker(), "a");
}

TEST_F(WorkerTest, AJobWaitsForAWorkerWithTheMemoryForIt) {
  const std::string job = Must(client_.jobs().Create(KMeansJob(UploadGroups()))).name();
  WorkerProcess small(server_.address(), "small", 1, {"--memory-limit", "1MiB", "--exit-when-idle", "0"});
  EXPECT_EQ(small.process().Wait().exit_code, 0);
  const v1::Job waiting = Must(client_.jobs().Get(job));
  EXPECT_EQ(waiting.state(), v1::Job::STATE_QUEUED);
  EXPECT_THAT(waiting.progress().stage(), HasSubstr("more memory"));
  const WorkerProcess large(server_.address(), "large");
  EXPECT_EQ(Must(client_.jobs().Wait(job)).worker(), "large");
}

struct SmallServerTest : ServedTest {
  SmallServerTest() : ServedTest({"--memory-limit", "1MiB"}) {}
};

TEST_F(SmallServerTest, TakesAJobThatIsTooLargeForItOnlyWhileItHasWorkers) {
  const v1::Job job = KMeansJob(UploadGroups());
  EXPECT_THAT(client_.jobs().Run(job), FailsWith(absl::StatusCode::kResourceExhausted, "memory"));
  const WorkerProcess worker(server_.address(), "a");
  absl::StatusOr<v1::Job> created;
  AwaitThat("the job is taken", [&] { return (created = client_.jobs().Create(job)).ok(); });
  EXPECT_EQ(Must(client_.jobs().Wait(created->name())).worker(), "a");
}

TEST(WorkerToken, AdmitsAWorkerAndNoOtherTokenDoes) {
  const ScratchDirectory scratch;
  const std::string token = scratch.Write("worker", std::string(40, 'w'));
  const ServerProcess server({"--jobs", "0", "--worker-token-file", token});
  const client::Client owner = Must(client::Client::Connect(server.socket_address()));
  v1::Token service;
  service.set_role(v1::Token::ROLE_SERVICE);
  const std::string other = scratch.Write("service", Must(owner.tokens().Create(service)).secret());
  for (const std::vector<std::string>& flags : {std::vector<std::string>{}, {"--token-file", other}}) {
    const Process::Outcome refused = WorkerProcess(server.address(), "a", 1, flags).process().Wait();
    EXPECT_EQ(refused.exit_code, 1);
    EXPECT_THAT(refused.err, HasSubstr("token"));
  }
  const WorkerProcess worker(server.address(), "b", 1, {"--token-file", token});
  v1::Job job;
  job.set_dataset(Must(owner.datasets().Upload(client::File{scratch.Write("x.csv", "x\n1.5\n2.5\n9.5\n")})).name());
  job.set_clusters(2);
  EXPECT_EQ(Must(owner.jobs().Run(job)).worker(), "b");
}

}  // namespace
}  // namespace akin
