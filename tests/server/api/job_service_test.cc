#include <grpc/health/v1/health.grpc.pb.h>
#include <grpcpp/channel.h>

#include <future>
#include <set>
#include <thread>

#include "akin/v1/result.grpc.pb.h"
#include "tests/server/api/served_test.h"

namespace akin {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

class JobServiceTest : public ServedTest {
 protected:
  // A job that runs for hours.
  std::string StartEndlessJob(const std::string& dataset) {
    v1::Job job = KMeansJob(dataset, 50);
    (*job.mutable_options())["restarts"] = "100000000";
    std::string name = Must(jobs_.Create(job)).name();
    AwaitProgress(name);
    return name;
  }

  void AwaitProgress(const std::string& name) {
    while (!Must(jobs_.Get(name)).has_progress()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

  std::string ClusterGroups() { return Must(jobs_.Run(KMeansJob(UploadGroups()))).result(); }

  std::string Export(const v1::ExportResultRequest& request) {
    std::string file;
    Must(results_.Export(request, [&](std::string_view bytes) {
      file += bytes;
      return absl::OkStatus();
    }));
    return file;
  }

  client::Jobs jobs_ = client_.jobs();
  client::Results results_ = client_.results();
};

TEST_F(JobServiceTest, HealthSaysServing) {
  grpc::ClientContext context;
  grpc::health::v1::HealthCheckResponse response;
  ASSERT_TRUE(grpc::health::v1::Health::NewStub(client_.channel())->Check(&context, {}, &response).ok());
  EXPECT_EQ(response.status(), grpc::health::v1::HealthCheckResponse::SERVING);
}

TEST_F(JobServiceTest, RepeatedRequestIdReturnsTheFirstJob) {
  const v1::Job job = KMeansJob(UploadGroups());
  const std::string first = Must(jobs_.Create(job, "once")).name();
  server_.Restart();
  EXPECT_EQ(Must(jobs_.Create(job, "once")).name(), first);
  EXPECT_EQ(Must(jobs_.List()).size(), 1);
}

TEST_F(JobServiceTest, BadOptionsAreRefusedAndStoreNothing) {
  const std::string dataset = UploadGroups();
  const auto create_with = [&](const std::string& name, const std::string& value) {
    v1::Job job = KMeansJob(dataset);
    (*job.mutable_options())[name] = value;
    return jobs_.Create(job);
  };
  EXPECT_THAT(create_with("speed", "1"), FailsWith(StatusCode::kInvalidArgument, "max_iterations"));
  EXPECT_THAT(create_with("max_iterations", "many"), FailsWith(StatusCode::kInvalidArgument, "integer"));
  EXPECT_THAT(create_with("tolerance", "-1"), FailsWith(StatusCode::kInvalidArgument, "not negative"));
  EXPECT_THAT(create_with("tolerance", "nan"), FailsWith(StatusCode::kInvalidArgument, "tolerance"));
  EXPECT_TRUE(Must(jobs_.List()).empty());
}

TEST_F(JobServiceTest, EveryMethodOptionComesWithHelp) {
  const std::vector<v1::Method> methods = Must(jobs_.Methods());
  EXPECT_EQ(methods.at(0).name(), "auto");
  int options = 0;
  for (const v1::Method& method : methods) {
    for (const v1::MethodOption& option : method.options()) EXPECT_NE(option.description(), "") << option.name();
    options += method.options_size();
  }
  EXPECT_GE(options, 4);
}

TEST_F(JobServiceTest, CancelledJobsStopAndFreeTheQueue) {
  const std::string dataset = UploadGroups();
  const std::string first = StartEndlessJob(dataset);
  const std::string second = StartEndlessJob(dataset);
  const std::string waiting = Must(jobs_.Create(KMeansJob(dataset))).name();
  EXPECT_EQ(Must(jobs_.Get(waiting)).state(), v1::Job::STATE_QUEUED);
  EXPECT_EQ(Must(jobs_.Cancel(first)).state(), v1::Job::STATE_CANCELLED);
  Must(jobs_.Delete(second));
  Must(jobs_.Wait(waiting));
  EXPECT_EQ(Must(jobs_.Cancel(waiting)).state(), v1::Job::STATE_SUCCEEDED);
  server_.Restart();
  EXPECT_EQ(Must(jobs_.Get(first)).state(), v1::Job::STATE_CANCELLED);
}

TEST_F(JobServiceTest, JobOutlivesOrderlyStopsButNotTwoDeaths) {
  const std::string name = StartEndlessJob(UploadGroups());
  for (int stop = 0; stop < 2; ++stop) {
    EXPECT_EQ(server_.Stop(), 0);
    server_.Restart();
    AwaitProgress(name);
  }
  server_.Restart();
  AwaitProgress(name);
  server_.Restart();
  EXPECT_THAT(jobs_.Wait(name), FailsWith(StatusCode::kAborted, "died twice"));
}

TEST_F(JobServiceTest, ForcedDeletionOfADatasetEndsItsJobsAndFreesEveryFile) {
  const std::string dataset = UploadGroups();
  const std::string result = Must(jobs_.Run(KMeansJob(dataset))).result();
  Must(results_.Assignments(result));
  const std::string running = StartEndlessJob(dataset);
  auto wait = std::async([&] { return jobs_.Wait(running); });
  EXPECT_THAT(client_.datasets().Delete(dataset), FailsWith(StatusCode::kFailedPrecondition, "force"));
  Must(client_.datasets().Delete(dataset, true));
  EXPECT_THAT(wait.get(), FailsWith(StatusCode::kNotFound, running));
  EXPECT_THAT(results_.Assignments(result), FailsWith(StatusCode::kNotFound, result));
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(JobServiceTest, ResultDescribesThePlantedGroups) {
  const std::string name = ClusterGroups();
  const v1::Result result = Must(results_.Get(name));
  EXPECT_DOUBLE_EQ(result.agreement().ari(), 1);
  const v1::ListClustersResponse clusters = Must(results_.Clusters(name));
  ASSERT_THAT(clusters.center_columns(), testing::ElementsAre("x", "y"));
  ASSERT_EQ(clusters.clusters_size(), kGroups);
  for (const v1::Cluster& cluster : clusters.clusters()) {
    EXPECT_EQ(cluster.size(), kRows / kGroups);
    const int group = static_cast<int>(cluster.typical_rows(0) % kGroups);
    EXPECT_NEAR(cluster.center(0), group % 2 == 1 ? 10 : 0, 0.5);
    EXPECT_NEAR(cluster.center(1), group >= 2 ? 10 : 0, 0.5);
  }
  EXPECT_THAT(results_.Delete(name), FailsWith(StatusCode::kFailedPrecondition, result.source()));
}

TEST_F(JobServiceTest, PagesHoldWhatTheStreamDoes) {
  const std::string result = ClusterGroups();
  const auto stub = v1::ResultService::NewStub(client_.channel());
  v1::ListAssignmentsRequest request;
  request.set_parent(result);
  request.set_page_size(100);
  v1::Assignments paged;
  int pages = 0;
  do {
    grpc::ClientContext context;
    v1::ListAssignmentsResponse page;
    ASSERT_TRUE(stub->ListAssignments(&context, request, &page).ok());
    paged.MergeFrom(page.assignments());
    request.set_page_token(page.next_page_token());
    ++pages;
  } while (!request.page_token().empty());
  EXPECT_EQ(pages, 3);
  EXPECT_EQ(paged.ids(kRows - 1), "r239");
  EXPECT_THAT(paged.clusters(), testing::ElementsAreArray(Must(results_.Assignments(result)).clusters()));

  grpc::ClientContext context;
  v1::ListAssignmentsResponse page;
  request.set_page_token("made up");
  EXPECT_EQ(stub->ListAssignments(&context, request, &page).error_code(), grpc::INVALID_ARGUMENT);
}

TEST_F(JobServiceTest, NewRowsJoinTheirGroupsAfterARestart) {
  const std::string result = ClusterGroups();
  server_.Restart();
  const v1::Assignments stored = Must(results_.Assignments(result));
  const std::ptrdiff_t files = StoredFiles();
  const v1::Assignments placed = Must(results_.Predict(result, CsvFile("y,x\n0,0\n0,10\n10,0\n10,10\n")));
  EXPECT_THAT(placed.clusters(), testing::ElementsAreArray(stored.clusters().data(), kGroups));
  EXPECT_EQ(StoredFiles(), files);
  EXPECT_THAT(results_.Predict(result, CsvFile("x,z\n1,2\n")), FailsWith(StatusCode::kInvalidArgument, "\"y\""));
}

TEST_F(JobServiceTest, ExportKeepsOriginalColumnsApartFromItsOwn) {
  const std::string dataset =
      Must(client_.datasets().Upload(CsvFile("cluster,note\n-1.50,=1+1\n2,plain\n7,plain\n"))).name();
  v1::ExportResultRequest request;
  request.set_name(Must(jobs_.Run(KMeansJob(dataset, 1))).result());
  request.set_original_columns(true);
  EXPECT_THAT(Export(request), testing::StartsWith("row,cluster,confidence,input_cluster,note\n0,0,1,-1.50,'=1+1\n"));
  request.set_format(v1::EXPORT_FORMAT_JSONL);
  EXPECT_THAT(Export(request), HasSubstr(R"({"row":0,"cluster":0,"confidence":1,"input_cluster":-1.5,"note":"=1+1"})"));
}

TEST_F(JobServiceTest, DamagedResultIsReportedAndNotServed) {
  const std::string dataset = UploadGroups();
  const std::set<std::filesystem::path> before(std::filesystem::directory_iterator(server_.data_dir() / "files"), {});
  const std::string result = Must(jobs_.Run(KMeansJob(dataset))).result();
  server_.Kill();
  for (const auto& file : std::filesystem::directory_iterator(server_.data_dir() / "files")) {
    if (!before.contains(file)) std::fstream(file.path(), std::ios::in | std::ios::out) << "damage";
  }
  server_.Restart();
  EXPECT_THAT(results_.Assignments(result), FailsWith(StatusCode::kDataLoss, "damaged"));
}

}  // namespace
}  // namespace akin
