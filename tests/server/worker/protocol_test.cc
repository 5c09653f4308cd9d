// The server's side of a lease, with the test as the worker.

#include <set>

#include "akin/v1/worker.grpc.pb.h"
#include "client/internal/calls.h"
#include "server/dispatch/parts.h"
#include "server/results/stored.pb.h"
#include "storage/files.h"
#include "tests/server/worker/worker_test.h"

namespace akin {
namespace {

class ProtocolTest : public ServedTest {
 protected:
  using Stub = v1::WorkerService::Stub;

  struct Upload {
    v1::Result summary;
    std::string assignments;
    stored::ResultDetails details;
  };

  ProtocolTest() : ServedTest({"--jobs", "0"}) {}

  absl::StatusOr<v1::LeaseJobResponse> AskForJob(const std::string& version = AKIN_VERSION) {
    v1::LeaseJobRequest request;
    request.set_worker("test");
    request.set_version(version);
    request.set_ranks(1);
    request.set_memory_bytes(1 << 30);
    return client::internal::Call(connection_, &Stub::LeaseJob, request);
  }

  v1::Lease LeaseOf(const v1::Job& job) {
    Must(client_.jobs().Create(job));
    return Must(AskForJob()).lease();
  }

  absl::StatusOr<std::string> Read(const v1::Lease& lease, const std::string& name, int first_row = 0) {
    auto request = client::internal::Named<v1::ReadInputRequest>(name);
    request.set_lease(lease.name());
    request.set_first_row(first_row);
    std::string bytes;
    RETURN_IF_ERROR(client::internal::ReadStream(connection_, &Stub::ReadInput, request, [&](v1::InputPart& part) {
      bytes += part.data();
      return absl::OkStatus();
    }));
    return bytes;
  }

  template <typename Request>
  absl::Status Send(std::unique_ptr<grpc::ClientWriter<Request>> (Stub::*method)(grpc::ClientContext*,
                                                                                 google::protobuf::Empty*),
                    const Request& request) {
    Stub stub(connection_.channel);
    grpc::ClientContext context;
    google::protobuf::Empty response;
    const auto stream = (stub.*method)(&context, &response);
    stream->WriteLast(request, {});
    return FromGrpc(stream->Finish());
  }

  // What a real worker sends for `job`.
  Upload SoundUpload(const v1::Job& job) {
    const auto files = [&] {
      return std::set<std::filesystem::path>(std::filesystem::directory_iterator(server_.data_dir() / "files"), {});
    };
    const std::set<std::filesystem::path> before = files();
    WorkerProcess worker(server_.address(), "real", 1, {"--exit-when-idle", "0.1"});
    Upload upload{Must(client_.results().Get(Must(client_.jobs().Run(job)).result()))};
    worker.process().Wait();
    for (const std::filesystem::path& path : files()) {
      if (before.contains(path)) continue;
      const std::string bytes(Must(MappedFile::Open(path))->bytes());
      upload.assignments = bytes.substr(0, 8 * kRows);
      EXPECT_TRUE(upload.details.ParseFromString(bytes.substr(8 * kRows)));
    }
    return upload;
  }

  v1::FinishJobRequest FinishRequest(const v1::Lease& lease, const Upload& upload) {
    v1::FinishJobRequest request;
    request.set_data(upload.assignments + upload.details.SerializeAsString());
    v1::FinishJobRequest::Outcome& outcome = *request.mutable_outcome();
    outcome.set_lease(lease.name());
    *outcome.mutable_result() = upload.summary;
    outcome.set_file_bytes(std::ssize(request.data()));
    outcome.set_file_checksum(std::string(ChecksumInName(Must(FileStore(scratch_.path()).Write(request.data())))));
    return request;
  }

  client::Connection connection_{.channel = client_.channel()};
};

TEST_F(ProtocolTest, AWorkerOfAnotherVersionIsRefused) {
  EXPECT_THAT(AskForJob("0.0.0"), FailsWith(absl::StatusCode::kFailedPrecondition, "version"));
}

TEST_F(ProtocolTest, ALeaseReadsOnlyWhatItsJobNeedsAndOnlyWhileItIsHeld) {
  const std::string other = UploadGroups();
  const v1::Lease lease = LeaseOf(KMeansJob(UploadGroups()));
  const std::string rows = Must(Read(lease, lease.job().dataset()));
  EXPECT_THAT(rows, testing::HasSubstr("g0g1g2g3"));
  EXPECT_THAT(rows, testing::Not(testing::HasSubstr("r10")));  // An id.
  for (const std::string& name : {other, std::string("campaigns/1"), std::string("results/1"), std::string()}) {
    EXPECT_THAT(Read(lease, name), FailsWith(absl::StatusCode::kPermissionDenied, "does not name"));
  }
  EXPECT_THAT(Read(lease, lease.job().dataset(), kRows + 1), FailsWith(absl::StatusCode::kOutOfRange, "240 rows"));
  Must(client_.jobs().Cancel(lease.job().name()));
  EXPECT_THAT(Read(lease, lease.job().dataset()), FailsWith(absl::StatusCode::kAborted, "no longer held"));
}

TEST_F(ProtocolTest, TheNextWorkerGetsTheLastWholeCheckpoint) {
  const v1::Lease first = LeaseOf(KMeansJob(UploadGroups()));
  EXPECT_EQ(Must(Read(first, first.job().name())), "");
  v1::SaveCheckpointRequest save;
  save.set_lease(first.name());
  save.set_size_bytes(5);
  save.set_data("whole");
  Must(Send(&Stub::SaveCheckpoint, save));
  save.set_data("cut");
  EXPECT_THAT(Send(&Stub::SaveCheckpoint, save), FailsWith(absl::StatusCode::kUnavailable, "before its last byte"));
  v1::ReleaseLeaseRequest release;
  release.set_lease(first.name());
  Must(client::internal::Call(connection_, &Stub::ReleaseLease, release));
  const v1::Lease second = Must(AskForJob()).lease();
  EXPECT_EQ(Must(Read(second, second.job().name())), "whole");
}

TEST_F(ProtocolTest, AnUploadThatIsCutCanBeRepeatedAndOneThatArrivedCannot) {
  const v1::Job job = KMeansJob(UploadGroups());
  Upload upload = SoundUpload(job);
  upload.summary.set_row_count(1'000'000);
  upload.summary.set_dataset("datasets/7");
  const v1::Lease lease = LeaseOf(job);
  const v1::FinishJobRequest whole = FinishRequest(lease, upload);
  v1::FinishJobRequest cut = whole;
  cut.mutable_data()->pop_back();
  EXPECT_THAT(Send(&Stub::FinishJob, cut), FailsWith(absl::StatusCode::kUnavailable, "before its last byte"));
  Must(Send(&Stub::FinishJob, whole));
  EXPECT_THAT(Send(&Stub::FinishJob, whole), FailsWith(absl::StatusCode::kAborted, "no longer held"));
  const v1::Result kept = Must(client_.results().Get(Must(client_.jobs().Wait(lease.job().name())).result()));
  EXPECT_EQ(kept.row_count(), kRows);
  EXPECT_EQ(kept.dataset(), job.dataset());
  EXPECT_EQ(StoredFiles(), 3);
}

TEST_F(ProtocolTest, AnUnsoundResultIsRefusedAndTheSecondFailsTheJob) {
  const v1::Job job = KMeansJob(UploadGroups(), 0);
  const Upload sound = SoundUpload(job);
  const auto centers = [](Upload& upload) {
    return &upload.details.mutable_model()->mutable_matrices()->at("centers");
  };
  const auto scaling = [](Upload& upload) { return upload.details.mutable_features()->mutable_parts(0); };
  const std::vector<std::pair<std::string, std::function<void(Upload&)>>> faults = {
      {"cannot have", [](Upload& upload) { upload = {}; }},
      {"cannot be read", [](Upload& upload) { upload.assignments += "\xff\xff\xff"; }},
      {"cluster does not exist", [](Upload& upload) { upload.assignments[3] = 1; }},
      {"typical row", [](Upload& upload) { upload.details.mutable_clusters(0)->add_typical_rows(kRows); }},
      {"silhouettes", [](Upload& upload) { upload.details.clear_silhouettes(); }},
      {"sweep", [](Upload& upload) { upload.summary.mutable_sweep(2)->set_clusters(2); }},
      {"number of values", [&](Upload& upload) { centers(upload)->set_rows(1'000'000); }},
      {"cannot place", [](Upload& upload) { upload.details.mutable_model()->clear_matrices(); }},
      {"cannot place",
       [&](Upload& upload) { scaling(upload)->mutable_matrices()->at("block_inputs").set_values(0, 1e9); }},
  };
  for (const auto& [complaint, spoil] : faults) {
    Upload upload = sound;
    spoil(upload);
    const v1::Lease lease = LeaseOf(job);
    EXPECT_THAT(Send(&Stub::FinishJob, FinishRequest(lease, upload)),
                FailsWith(absl::StatusCode::kInvalidArgument, complaint));
    v1::FinishJobRequest flipped = FinishRequest(Must(AskForJob()).lease(), sound);
    flipped.mutable_data()->at(4 * kRows) ^= 1;
    EXPECT_THAT(Send(&Stub::FinishJob, flipped), FailsWith(absl::StatusCode::kInvalidArgument, "checksum"));
    EXPECT_THAT(client_.jobs().Wait(lease.job().name()), FailsWith(absl::StatusCode::kAborted, "unsound result"));
  }
  EXPECT_EQ(StoredFiles(), 2);
}

}  // namespace
}  // namespace akin
