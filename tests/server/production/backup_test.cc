#include <atomic>

#include "client/matrices.h"
#include "tests/server/production/guarded_test.h"

namespace akin {
namespace {

class BackupTest : public GuardedTest {
 protected:
  // More than the buffers between the server and a client that has stopped reading can hold.
  std::string UploadBulk() const {
    const Eigen::MatrixXf bulk = Eigen::MatrixXf::Random(20'000, 256);
    return Must(client_.datasets().Upload(client::FromMatrix(bulk))).name();
  }

  void Restore(const std::filesystem::path& backup) {
    server_.Kill();
    std::filesystem::remove_all(server_.data_dir());
    std::filesystem::copy(backup, server_.data_dir(), std::filesystem::copy_options::recursive);
    server_.Restart();
    client_ = Must(client::Client::Connect(server_.socket_address()));
  }

  // Reading checks each file against its checksum.
  void ReadEverything() const {
    for (const v1::Dataset& dataset : Must(client_.datasets().List()))
      Must(client_.datasets().Rows(dataset.name(), {0}));
    for (const v1::Job& job : Must(client_.jobs().List())) {
      Must(client_.results().Assignments(Must(client_.jobs().Wait(job.name())).result()));
    }
    for (const v1::Campaign& campaign : Must(client_.campaigns().List())) {
      Must(client_.campaigns().Clustering(campaign.name()));
    }
  }

  const std::filesystem::path backup_ = scratch_.path() / "backup";
};

TEST_F(BackupTest, RestoredServerHasTheDataAnswersResultsAndTokens) {
  const std::string dataset = UploadGroups();
  const std::string campaign = NewCampaign(dataset);
  Must(client_.campaigns().Join(campaign, "first").Submit({client::MakeAnswer(0, 4, v1::VERDICT_SAME)}));
  const std::string result = Must(client_.jobs().Run(KMeansJob(dataset))).result();
  const std::string assignments = Must(client_.results().Assignments(result)).SerializeAsString();
  const std::string deleted = UploadGroups();
  Must(client_.datasets().Delete(deleted));
  const std::string secret = NewToken("role: ROLE_ADMINISTRATOR").secret();
  const Words command = {"backup", backup_, "--server", server_.address(), "--token-file", scratch_.Write("t", secret)};
  ASSERT_EQ(RunProgram("akin", command).exit_code, 0);
  EXPECT_EQ(std::filesystem::status(backup_).permissions(), std::filesystem::perms::owner_all);
  EXPECT_THAT(RunProgram("akin", command).err, testing::HasSubstr("not empty"));

  Restore(backup_);
  const client::Client restored = Bearing(secret);
  EXPECT_EQ(Must(restored.results().Assignments(result)).SerializeAsString(), assignments);
  EXPECT_EQ(Must(restored.campaigns().Constraints(campaign)).at(0).right(), 4);
  EXPECT_EQ(Must(restored.datasets().Rows(dataset, {7})).at(0).id(), "r7");
  EXPECT_NE(UploadGroups(), deleted);
}

TEST_F(BackupTest, WhatIsDeletedMeanwhileIsStillCopiedAndThenFreed) {
  const Words datasets = {UploadBulk(), UploadBulk(), UploadBulk()};
  const client::Client other = Must(client::Client::Connect(server_.socket_address()));
  bool has_interfered = false;
  Must(other.backups().Save(backup_, [&](int64_t, int64_t) {
    if (std::exchange(has_interfered, true)) return;
    for (const std::string& dataset : datasets) Must(client_.datasets().Delete(dataset));
    EXPECT_THAT(client_.backups().Save(scratch_.path() / "second"), FailsWith(Code::kResourceExhausted, "under way"));
  }));
  EXPECT_EQ(StoredFiles(), 0);
  Restore(backup_);
  EXPECT_EQ(Must(client_.datasets().List()).size(), datasets.size());
  ReadEverything();
}

TEST_F(BackupTest, CopiesOfABusyServerAreWholeAndHoldAllThatWasAcknowledged) {
  const std::string campaign = NewCampaign(UploadGroups());
  std::atomic<int> answers = 0;
  std::vector<int> answers_before;
  {
    const std::jthread busy([&](const std::stop_token& stop) {
      for (std::string last; !stop.stop_requested(); ++answers) {
        const std::string dataset = UploadGroups();
        Must(client_.jobs().Create(KMeansJob(dataset)));
        const v1::Verdict verdict = answers % 2 == 0 ? v1::VERDICT_SAME : v1::VERDICT_SKIP;
        Must(client_.campaigns().Join(campaign, "first").Submit({client::MakeAnswer(0, 4, verdict)}));
        Must(client_.campaigns().Clustering(campaign));
        if (!last.empty()) Must(client_.datasets().Delete(last, /*force=*/true));
        last = dataset;
      }
    });
    for (int copy = 0; copy < 5; ++copy) {
      ASSERT_TRUE(Eventually([&] { return answers > 3 * copy; }));
      answers_before.push_back(answers);
      Must(client_.backups().Save(backup_ / std::to_string(copy)));
    }
  }
  for (size_t copy = 0; copy < answers_before.size(); ++copy) {
    Restore(backup_ / std::to_string(copy));
    EXPECT_GE(std::ssize(Must(client_.campaigns().Constraints(campaign))), answers_before[copy]);
    ReadEverything();
  }
}

TEST_F(BackupTest, DamagedFileFailsTheBackupWhichLeavesNothing) {
  UploadGroups();
  const std::filesystem::path file = *std::filesystem::directory_iterator(server_.data_dir() / "files");
  UploadGroups();
  std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(100) << "damage";
  EXPECT_THAT(client_.backups().Save(backup_), FailsWith(Code::kDataLoss, file.filename().string()));
  EXPECT_FALSE(std::filesystem::exists(backup_));
}

TEST_F(BackupTest, BackupStartsOverWhenTheServerCrashesUnderIt) {
  for (int dataset = 0; dataset < 3; ++dataset) UploadBulk();
  int starts = 0;
  Must(client_.backups().Save(backup_, [&, last = std::numeric_limits<int64_t>::max()](int64_t bytes, int64_t) mutable {
    if (bytes <= std::exchange(last, bytes) && ++starts == 1) server_.Restart();
  }));
  EXPECT_EQ(starts, 2);
  Restore(backup_);
  EXPECT_EQ(Must(client_.datasets().List()).size(), 3);
  ReadEverything();
}

}  // namespace
}  // namespace akin
