// Workers and servers that die, stop or are cut off in the middle of a job.

#include "tests/server/worker/worker_test.h"

namespace akin {
namespace {

TEST_F(WorkerTest, AKilledWorkersJobRunsAgainElsewhere) {
  const v1::Job job = LongJob();
  const std::string name = Must(client_.jobs().Create(job)).name();
  WorkerProcess first(server_.address(), "first");
  AwaitMidJob(name, "first");
  first.process().Signal(SIGKILL);
  const WorkerProcess second(server_.address(), "second");
  ExpectOneRightResult(job, name, "second");
}

TEST_F(WorkerTest, AWorkerThatComesBackFromACutAddsNoSecondResultAndWorksOn) {
  const v1::Job job = LongJob();
  const std::string name = Must(client_.jobs().Create(job)).name();
  WorkerProcess first(server_.address(), "first");
  AwaitMidJob(name, "first");
  first.process().Signal(SIGSTOP);  // Its connection stays open and silent.
  {
    const WorkerProcess second(server_.address(), "second");
    AwaitMidJob(name, "second");
    first.process().Signal(SIGCONT);
    AwaitThat("the first gives up", [&] { return first.process().Errors().find("Gave up") != std::string::npos; });
    ExpectOneRightResult(job, name, "second");
  }
  EXPECT_EQ(Must(client_.jobs().Run(KMeansJob(job.dataset()))).worker(), "first");
}

TEST_F(WorkerTest, AWorkerKeepsItsJobWhileTheServerIsKilledOrStopped) {
  const v1::Job job = LongJob();
  const std::string name = Must(client_.jobs().Create(job)).name();
  WorkerProcess worker(server_.address(), "a");
  AwaitMidJob(name, "a");
  server_.Restart();
  EXPECT_EQ(server_.Stop(), 0);
  server_.Restart();
  ExpectOneRightResult(job, name, "a");
  EXPECT_THAT(worker.process().Errors(), testing::Not(testing::HasSubstr("Gave up")));
}

TEST_F(WorkerTest, AJobSurvivesTheDeathOfItsWorkerAndServerTogether) {
  const v1::Job job = LongJob();
  const std::string name = Must(client_.jobs().Create(job)).name();
  WorkerProcess first(server_.address(), "first");
  AwaitMidJob(name, "first");
  server_.Kill();
  first.process().Signal(SIGKILL);
  const WorkerProcess second(server_.address(), "second");  // It has to wait for the server.
  server_.Restart();
  ExpectOneRightResult(job, name, "second");
}

TEST_F(WorkerTest, AJobThatLosesTwoWorkersFailsEvenIfTheServerRestartsBetween) {
  const std::string name = Must(client_.jobs().Create(LongJob(/*endless=*/true))).name();
  for (const std::string worker : {"first", "second"}) {
    server_.Restart();
    const WorkerProcess doomed(server_.address(), worker);
    AwaitMidJob(name, worker);
  }
  EXPECT_THAT(client_.jobs().Wait(name), FailsWith(absl::StatusCode::kAborted, "lost two workers (first, second)"));
}

struct LongLeaseTest : WorkerTest {
  LongLeaseTest() : WorkerTest({"--jobs", "0", "--lease-seconds", "3600"}) {}
};

TEST_F(LongLeaseTest, AStoppedWorkerHandsItsJobBackAtOnceAndWithoutBlame) {
  const std::string name = Must(client_.jobs().Create(LongJob(/*endless=*/true))).name();
  for (const std::string worker : {"first", "second", "third"}) {
    WorkerProcess stopped(server_.address(), worker);
    AwaitMidJob(name, worker);
    stopped.process().Signal(SIGTERM);
    EXPECT_EQ(stopped.process().Wait().exit_code, 0);
    EXPECT_EQ(Must(client_.jobs().Get(name)).state(), v1::Job::STATE_QUEUED);
  }
}

TEST_F(LongLeaseTest, CancellingOrDeletingAJobFreesItsWorker) {
  const WorkerProcess worker(server_.address(), "a");
  const v1::Job endless = LongJob(/*endless=*/true);
  const std::string cancelled = Must(client_.jobs().Create(endless)).name();
  AwaitMidJob(cancelled, "a");
  EXPECT_EQ(Must(client_.jobs().Cancel(cancelled)).state(), v1::Job::STATE_CANCELLED);
  const std::string deleted = Must(client_.jobs().Create(endless)).name();
  AwaitMidJob(deleted, "a");
  Must(client_.jobs().Delete(deleted));
  EXPECT_EQ(Must(client_.jobs().Run(KMeansJob(endless.dataset()))).worker(), "a");
  EXPECT_EQ(Must(client_.results().List()).size(), 1);
}

}  // namespace
}  // namespace akin
