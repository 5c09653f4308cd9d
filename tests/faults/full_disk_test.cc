#include <sched.h>
#include <sys/mount.h>

#include <fstream>

#include "tests/server/api/served_test.h"

namespace akin {
namespace {

// A server on a disk of 48 MiB, which only this thread and its children see.
class FullDiskTest : public ServedTest {
 protected:
  void SetUp() override {
    server_.Kill();
    if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("akin", server_.data_dir().c_str(), "tmpfs", 0, "size=48m,mode=700") != 0) {
      GTEST_SKIP() << "Mounting a small disk needs root.";
    }
    mounted_ = true;
    server_.Restart();
    dataset_ = UploadGroups();
    v1::Campaign campaign;
    campaign.set_dataset(dataset_);
    campaign_ = Must(client_.campaigns().Create(campaign)).name();
  }

  void TearDown() override {
    if (mounted_) umount2(server_.data_dir().c_str(), MNT_DETACH);
  }

  absl::StatusOr<v1::Dataset> UploadRows(int rows) { return client_.datasets().Upload(CsvFile(GroupsCsv(0, rows, 1))); }

  absl::Status Answer(int row) {
    const v1::Answer answer = client::MakeAnswer(row, row + kGroups, v1::VERDICT_SAME);
    return client_.campaigns().Join(campaign_, "annotator").Submit({answer}).status();
  }

  bool mounted_ = false;
  std::string dataset_;
  std::string campaign_;
};

TEST_F(FullDiskTest, UploadsLeaveRoomForAnswersAndDeletions) {
  absl::StatusOr<v1::Dataset> upload;
  std::vector<std::string> stored;
  while ((upload = UploadRows(100'000)).ok()) stored.push_back(upload->name());
  EXPECT_THAT(upload, FailsWith(absl::StatusCode::kResourceExhausted, "disk is full"));
  Must(Answer(0));
  for (const std::string& name : stored) Must(client_.datasets().Delete(name));
  Must(UploadRows(100'000));
}

TEST_F(FullDiskTest, WritesFailCleanlyAndResumeWhenThereIsRoom) {
  Must(Answer(0));
  const std::filesystem::path filler = server_.data_dir() / "filler";
  std::ofstream(filler) << std::string(48 << 20, 'x');
  const auto full = FailsWith(absl::StatusCode::kResourceExhausted, "full");
  EXPECT_THAT(Answer(1), full);
  EXPECT_THAT(UploadRows(100), full);
  EXPECT_THAT(client_.jobs().Run(KMeansJob(dataset_)), full);
  EXPECT_EQ(Must(client_.campaigns().Constraints(campaign_)).size(), 1);

  std::filesystem::remove(filler);
  Must(Answer(2));
  Must(client_.jobs().Run(KMeansJob(dataset_)));
  server_.Restart();
  EXPECT_EQ(Must(client_.datasets().List()).size(), 1);
  const auto left = [](int64_t row) { return testing::Property(&v1::Constraint::left, row); };
  EXPECT_THAT(Must(client_.campaigns().Constraints(campaign_)), testing::ElementsAre(left(0), left(2)));
}

}  // namespace
}  // namespace akin
