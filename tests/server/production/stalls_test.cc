#include "akin/v1/dataset.grpc.pb.h"
#include "akin/v1/result.grpc.pb.h"
#include "tests/server/production/guarded_test.h"

namespace akin {
namespace {

// A server with room for one stream, which a stalled one would keep from all others.
class StallTest : public ServedTest {
 protected:
  StallTest() : ServedTest({"--max-streams", "1", "--stall-seconds", "0.5"}) {}

  absl::StatusOr<v1::Dataset> Upload(const std::string& csv) const { return client_.datasets().Upload(CsvFile(csv)); }

  grpc::ClientContext context_;
};

TEST_F(StallTest, UploadThatSendsNothingLosesItsSlotAndCanResume) {
  v1::Dataset unused;
  const auto upload = v1::DatasetService::Stub(client_.channel()).UploadDataset(&context_, &unused);
  upload->Write(FromText<v1::UploadDatasetRequest>("header {request_id: 'slow'}"));
  v1::UploadDatasetRequest data;
  data.set_data(std::string(1 << 20, '1'));
  upload->Write(data);
  EXPECT_THAT(FromGrpc(upload->Finish()), FailsWith(Code::kUnavailable, "waited 0.5 seconds"));
  EXPECT_TRUE(Eventually([&] { return Upload("x\n1.5\n").ok(); }));
  EXPECT_THAT(Must(client_.datasets().GetUpload("slow")).received_bytes(), testing::ElementsAre(1 << 20));
}

TEST_F(StallTest, DownloadThatNobodyReadsLosesItsSlot) {
  std::string csv = "x,note\n";
  for (int row = 0; row < 400; ++row) csv += fmt::format("{}.5,{}\n", row, std::string(100'000, 'a'));
  const std::string name = Must(client_.jobs().Create(KMeansJob(Must(Upload(csv)).name(), 2))).name();
  ASSERT_TRUE(Eventually([&] { return !Must(client_.jobs().Get(name)).result().empty(); }));

  const auto download =
      v1::ResultService::Stub(client_.channel())
          .ExportResult(&context_, FromText<v1::ExportResultRequest>("name: 'results/1' original_columns: true"));
  v1::ExportChunk chunk;
  ASSERT_TRUE(download->Read(&chunk));
  EXPECT_TRUE(Eventually([&] { return Upload("x\n1.5\n").ok(); }));
  while (download->Read(&chunk)) {
  }
  EXPECT_THAT(FromGrpc(download->Finish()), FailsWith(Code::kUnavailable, "waited 0.5 seconds"));
}

}  // namespace
}  // namespace akin
