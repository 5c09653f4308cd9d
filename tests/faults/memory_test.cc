#include <future>
#include <latch>
#include <vector>

#include "client/matrices.h"
#include "server/common/heavy_work.h"
#include "server/engine/core/container.h"
#include "server/jobs/memory_budget.h"
#include "tests/server/api/served_test.h"

namespace akin {
namespace {

class MemoryBudgetTest : public testing::Test {
 protected:
  static constexpr std::int64_t kMiB = 1 << 20;

  auto Reserve(std::int64_t mebibytes) {
    return budget_.Reserve(mebibytes * kMiB, [&] { return given_up_.load(); });
  }

  // Jobs may have 100 MiB more than is in use.
  MemoryBudget budget_{(MemoryInUse() + (100 * kMiB)) / 9 * 10};
  std::atomic<bool> given_up_ = false;
};

TEST_F(MemoryBudgetTest, JobWaitsUntilAnotherLeavesRoom) {
  auto first = Must(Reserve(60));
  const auto beside = Must(Reserve(10));
  auto second = std::async(std::launch::async, [&] { return Reserve(60); });
  EXPECT_EQ(second.wait_for(std::chrono::milliseconds(150)), std::future_status::timeout);
  first.reset();
  Must(second.get());
}

TEST_F(MemoryBudgetTest, WaitingJobCanBeGivenUp) {
  const auto first = Must(Reserve(60));
  auto second = std::async(std::launch::async, [&] { return Reserve(60); });
  given_up_ = true;
  EXPECT_THAT(second.get(), FailsWith(absl::StatusCode::kCancelled, ""));
}

TEST_F(MemoryBudgetTest, JobThatCannotFitAloneFailsInsteadOfWaiting) {
  const std::vector<char> campaigns(70 * kMiB, 1);
  EXPECT_THAT(Reserve(60), FailsWith(absl::StatusCode::kResourceExhausted, "free"));
}

TEST_F(MemoryBudgetTest, JobThatOutgrowsTheLimitIsStopped) {
  const auto job = Must(Reserve(10));
  const std::vector<char> more_than_estimated(110 * kMiB, 1);
  EXPECT_TRUE(job->Overrun());
  EXPECT_THAT(job->Explain(absl::CancelledError()), FailsWith(absl::StatusCode::kResourceExhausted, "limit"));
}

TEST(HeavyWorkTest, WorkWaitsForATurnUnlessItIsGivenUp) {
  HeavyWork heavy(0);
  std::latch started(HeavyWork::kTurns);
  std::latch released(1);
  std::vector<std::jthread> holders(HeavyWork::kTurns);
  for (std::jthread& holder : holders) {
    holder = std::jthread([&] {
      Must(heavy.Do({}, [&](akin::Run&) {
        started.count_down();
        released.wait();
        return absl::OkStatus();
      }));
    });
  }
  started.wait();
  const auto seven = [](akin::Run&) -> absl::StatusOr<int> { return 7; };
  auto waiting = std::async(std::launch::async, [&] { return heavy.Do({}, seven); });
  EXPECT_THAT(heavy.Do({[] { return true; }, nullptr}, seven), FailsWith(absl::StatusCode::kCancelled, ""));
  EXPECT_EQ(waiting.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  released.count_down();
  EXPECT_EQ(Must(waiting.get()), 7);
}

class NoMemoryTest : public ServedTest {
 protected:
  NoMemoryTest() : ServedTest({"--memory-limit", "1MiB"}) {}
};

TEST_F(NoMemoryTest, CampaignsLayoutsAndHubnessReportsAreStopped) {
  const auto stopped = FailsWith(absl::StatusCode::kResourceExhausted, "limit of 1 MiB");
  v1::Campaign campaign;
  campaign.set_dataset(UploadGroups());
  EXPECT_THAT(client_.campaigns().Create(campaign), stopped);
  v1::StreamLayoutRequest layout;
  layout.set_source(campaign.dataset());
  EXPECT_THAT(client_.results().Layout(layout), stopped);
  v1::MeasureHubnessRequest hubness;
  hubness.set_name(campaign.dataset());
  EXPECT_THAT(client_.results().Hubness(hubness), stopped);
}

class MemoryLimitTest : public ServedTest {
 protected:
  MemoryLimitTest() : ServedTest({"--memory-limit", "100MiB"}) {}
};

TEST_F(MemoryLimitTest, JobThatCouldNeverFitIsRefusedAndNotStored) {
  const Eigen::MatrixXf rows = Eigen::MatrixXf::Random(200'000, 64);  // 49 MiB.
  const std::string dataset = Must(client_.datasets().Upload(client::FromMatrix(rows))).name();
  EXPECT_THAT(client_.jobs().Create(KMeansJob(dataset)),
              FailsWith(absl::StatusCode::kResourceExhausted, "partial-merge"));
  EXPECT_THAT(Must(client_.jobs().List()), testing::IsEmpty());
}

TEST_F(MemoryLimitTest, NetworkThatCouldNeverFitIsRefused) {
  v1::Job job = KMeansJob(UploadGroups());
  job.set_method("deep");
  (*job.mutable_options())["layers"] = "2000,2000";  // 8 million weights.
  EXPECT_THAT(client_.jobs().Create(job), FailsWith(absl::StatusCode::kResourceExhausted, "MiB"));
}

}  // namespace
}  // namespace akin
