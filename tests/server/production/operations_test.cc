#include <grpc/health/v1/health.grpc.pb.h>
#include <httplib.h>
#include <simdjson.h>

#include <csignal>
#include <deque>
#include <map>
#include <sstream>

#include "akin/v1/campaign.grpc.pb.h"
#include "akin/v1/dataset.grpc.pb.h"
#include "tests/server/production/guarded_test.h"

namespace akin {
namespace {

using grpc::health::v1::HealthCheckResponse;
using testing::HasSubstr;

class OperationsTest : public GuardedTest {
 protected:
  explicit OperationsTest(const std::string& drain_seconds = "100")
      : GuardedTest({"--metrics-listen", "127.0.0.1:0", "--health-listen", "127.0.0.1:0", "--log-format", "json",
                     "--log-level", "debug", "--jobs", "1", "--max-streams", "3", "--drain-seconds", drain_seconds}) {}

  // The value of a series, such as `akin_jobs{state="queued"}`, or -1 if there is none.
  double Scrape(const std::string& series) const {
    const std::string page = httplib::Client("http://" + server_.metrics_address()).Get("/metrics")->body;
    const size_t line = page.find("\n" + series + " ");
    return line == std::string::npos ? -1 : std::stod(page.substr(line + series.size() + 2));
  }

  static HealthCheckResponse::ServingStatus Health(const std::string& address) {
    grpc::ClientContext context;
    HealthCheckResponse response;
    Must(FromGrpc(grpc::health::v1::Health::Stub(Must(client::Client::Connect(address)).channel())
                      .Check(&context, {}, &response)));
    return response.status();
  }

  // It runs for minutes.
  std::string StartEndlessJob() {
    v1::Job job = KMeansJob(UploadGroups(/*spread=*/20, /*rows=*/20'000), 200);
    (*job.mutable_options())["restarts"] = "10000";
    const std::string name = Must(client_.jobs().Create(job)).name();
    EXPECT_TRUE(Eventually([&] { return Must(client_.jobs().Get(name)).state() == v1::Job::STATE_RUNNING; }));
    return name;
  }

  // Returns once the server is waiting for the rest of it.
  std::unique_ptr<grpc::ClientWriter<v1::UploadDatasetRequest>> BeginUpload() {
    auto upload = v1::DatasetService::Stub(client_.channel()).UploadDataset(&upload_context_, &uploaded_);
    upload->Write(FromText<v1::UploadDatasetRequest>("header {request_id: 'slow'}"));
    upload->Write(FromText<v1::UploadDatasetRequest>(R"(data: 'x,y\n1,5\n2,7\n')"));
    EXPECT_TRUE(Eventually([&] { return client_.datasets().GetUpload("slow").ok(); }));
    return upload;
  }

  grpc::ClientContext upload_context_;
  v1::Dataset uploaded_;
};

TEST_F(OperationsTest, MetricsCountCallsJobsAndQuestions) {
  const std::string dataset = UploadGroups();
  Must(client_.jobs().Run(KMeansJob(dataset)));
  for (int tries = 0; tries < 3; ++tries) EXPECT_FALSE(Bearing("wrong").jobs().List().ok());
  const client::Annotator annotator = client_.campaigns().Join(NewCampaign(dataset), "first");
  Must(annotator.Next());
  Must(annotator.Submit({}, /*next_count=*/0));
  Must(annotator.OpenStream()({}, /*next_count=*/1));
  const std::string endless = StartEndlessJob();
  Must(client_.jobs().Create(KMeansJob(dataset)));
  Must(client_.jobs().Create(KMeansJob(dataset)));

  EXPECT_EQ(Scrape(R"(akin_calls_total{code="UNAUTHENTICATED",method="JobService/ListJobs"})"), 3);
  EXPECT_EQ(Scrape(R"(akin_calls_total{code="OK",method="JobService/CreateJob"})"), 4);
  EXPECT_EQ(Scrape(R"(akin_call_seconds_count{method="DatasetService/UploadDataset"})"), 2);
  EXPECT_GT(Scrape(R"(akin_call_seconds_sum{method="DatasetService/UploadDataset"})"), 0);
  EXPECT_EQ(Scrape("akin_next_question_seconds_count"), 2);
  EXPECT_EQ(Scrape(R"(akin_jobs{state="queued"})"), 2);
  EXPECT_EQ(Scrape(R"(akin_jobs{state="running"})"), 1);
  EXPECT_EQ(Scrape(R"(akin_finished_jobs_total{state="succeeded"})"), 1);
  EXPECT_EQ(Scrape("akin_campaigns_in_memory"), 1);
  EXPECT_GT(Scrape("process_resident_memory_bytes"), 1e6);
  EXPECT_TRUE(Eventually([&] { return Scrape("akin_open_calls") == 0; }));
  Must(client_.jobs().Cancel(endless));
  EXPECT_EQ(Scrape(R"(akin_finished_jobs_total{state="cancelled"})"), 1);
}

TEST_F(OperationsTest, LogIsJsonAndHoldsNoSecretOrCell) {
  const v1::Token token = NewToken("role: ROLE_SERVICE");
  const client::Client service = Bearing(token.secret());
  const client::UploadOptions numeric{.columns = {FromText<v1::ColumnOptions>("name: 'x' type: COLUMN_TYPE_NUMBER")}};
  EXPECT_THAT(service.datasets().Upload(CsvFile("x,y\n1,2\nconfidential,3\n"), numeric),
              FailsWith(Code::kInvalidArgument, "confidential"));
  const std::string dataset = Must(service.datasets().Upload(CsvFile("x,y\n1,confidential\n2,b\n"))).name();
  Must(service.datasets().Rows(dataset, {0}));
  EXPECT_FALSE(service.datasets().Get("datasets/confidential\n").ok());
  EXPECT_FALSE(Bearing("confidential").jobs().List().ok());

  EXPECT_THAT(server_.Log(), testing::Not(testing::AnyOf(HasSubstr("confidential"), HasSubstr(token.secret()))));
  std::istringstream log(server_.Log());
  std::vector<std::map<std::string, std::string>> entries;
  simdjson::dom::parser parser;
  for (std::string line; std::getline(log, line);) {
    auto& entry = entries.emplace_back();
    const simdjson::dom::object fields = parser.parse(line).get_object().value();
    for (const auto [key, value] : fields) {
      entry[std::string(key)] = value.is_string() ? value.get_string().value() : "a number";
    }
    EXPECT_THAT(entry["time"], testing::MatchesRegex("20..-..-..T..:..:..\\....Z"));
  }
  const std::map<std::string, std::string> upload = {
      {"level", "info"},        {"method", "DatasetService/UploadDataset"},
      {"code", "OK"},           {"resource", dataset},
      {"caller", token.name()}, {"seconds", "a number"}};
  EXPECT_THAT(entries, testing::Contains(testing::IsSupersetOf(upload)));
}

TEST_F(OperationsTest, SigtermTurnsHealthDrainsCallsAndRequeuesJobs) {
  const std::string job = StartEndlessJob();
  NewCampaign(UploadGroups());
  grpc::ClientContext context;
  const auto idle = v1::CampaignService::Stub(client_.channel()).Annotate(&context);
  v1::SubmitAnswersResponse response;
  ASSERT_TRUE(idle->Write(FromText<v1::SubmitAnswersRequest>("campaign: 'campaigns/1' annotator: 'a'")));
  ASSERT_TRUE(idle->Read(&response));
  const auto upload = BeginUpload();
  EXPECT_EQ(Health(server_.health_address()), HealthCheckResponse::SERVING);

  kill(server_.pid(), SIGTERM);
  EXPECT_FALSE(idle->Read(&response));
  EXPECT_THAT(FromGrpc(idle->Finish()), FailsWith(Code::kUnavailable, "stopping"));
  EXPECT_EQ(Health(server_.health_address()), HealthCheckResponse::NOT_SERVING);
  EXPECT_EQ(Health(server_.address()), HealthCheckResponse::NOT_SERVING);
  EXPECT_THAT(Must(client::Client::Connect(server_.socket_address(), {.retry_window = {}})).jobs().List(),
              FailsWith(Code::kUnavailable, "stopping"));
  // In one write: the server exits once it has replied, and a second would meet a closed socket.
  upload->WriteLast(FromText<v1::UploadDatasetRequest>("end {}"), {});
  EXPECT_TRUE(upload->Finish().ok());
  EXPECT_EQ(server_.Stop(), 0);

  // Two crashes would fail the job, but orderly stops do not count.
  for (int stops = 0; stops < 2; ++stops) {
    server_.Restart();
    EXPECT_TRUE(Eventually([&] { return Must(client_.jobs().Get(job)).state() == v1::Job::STATE_RUNNING; }));
    EXPECT_EQ(Must(client_.datasets().Get(uploaded_.name())).row_count(), 2);
    EXPECT_EQ(server_.Stop(), 0);
  }
}

class ShortDrainTest : public OperationsTest {
 protected:
  ShortDrainTest() : OperationsTest("0.1") {}
};

TEST_F(ShortDrainTest, CallThatOutlastsTheDrainIsToldToRepeat) {
  const auto upload = BeginUpload();
  EXPECT_EQ(server_.Stop(), 0);
  EXPECT_THAT(FromGrpc(upload->Finish()), FailsWith(Code::kUnavailable, "stopping"));
}

TEST_F(OperationsTest, StreamsAndRequestsPastTheirLimitsAreRefused) {
  const client::Annotator annotator = client_.campaigns().Join(NewCampaign(UploadGroups()), "first");
  std::vector<client::Annotator::Stream> streams;
  for (int open = 0; open < 3; ++open) Must(streams.emplace_back(annotator.OpenStream())({}, 0));
  EXPECT_THAT(annotator.OpenStream()({}, 0), FailsWith(Code::kResourceExhausted, "3 streams"));
  EXPECT_THAT(client_.datasets().Upload(CsvFile("x\n1\n")), FailsWith(Code::kResourceExhausted, "3 streams"));
  EXPECT_EQ(Scrape("akin_open_streams"), 3);
  Must(annotator.Next());
  streams.clear();
  ASSERT_TRUE(Eventually([&] { return Scrape("akin_open_streams") == 0; }));

  const client::Annotator huge = client_.campaigns().Join("campaigns/1", std::string(16 << 20, 'x'));
  EXPECT_THAT(huge.Next(), FailsWith(Code::kResourceExhausted, "16777216"));
  EXPECT_THAT(huge.OpenStream()({}, 0), FailsWith(Code::kResourceExhausted, "16777216"));
  Must(annotator.OpenStream()({}, 0));
}

TEST_F(GuardedTest, StalledUploadsLeaveThreadsForOtherCalls) {
  const std::string campaign = NewCampaign(UploadGroups());
  const client::Client annotator = Bearing(NewAnnotator("first", campaign).secret());
  const std::string result = Must(annotator.campaigns().Clustering(campaign)).name();
  std::deque<grpc::ClientContext> contexts;
  std::vector<std::unique_ptr<grpc::ClientWriter<v1::UploadDatasetRequest>>> uploads;
  v1::Dataset unused;
  const auto stall_up_to = [&](size_t count) {
    while (uploads.size() < count) {
      const std::string id = std::to_string(uploads.size());
      uploads.push_back(v1::DatasetService::Stub(client_.channel()).UploadDataset(&contexts.emplace_back(), &unused));
      uploads.back()->Write(FromText<v1::UploadDatasetRequest>("header {request_id: '" + id + "'}"));
    }
    for (size_t id = 0; id < count; ++id) {
      ASSERT_TRUE(Eventually([&] { return client_.datasets().GetUpload(std::to_string(id)).ok(); }));
    }
  };
  stall_up_to(128);
  EXPECT_THAT(annotator.results().Assignments(result), FailsWith(Code::kResourceExhausted, "128 uploads"));
  stall_up_to(256);
  EXPECT_THAT(client_.results().Assignments(result), FailsWith(Code::kResourceExhausted, "256 uploads"));
  Must(annotator.campaigns().Join(campaign, "").Next());
}

TEST(ConfigurationTest, ShutdownDelayGoesOnServing) {
  const ServerProcess server({"--shutdown-delay-seconds", "100"});
  const client::Client client = Must(client::Client::Connect(server.address(), {.retry_window = {}}));
  kill(server.pid(), SIGTERM);
  EXPECT_TRUE(Eventually([&] {
    grpc::ClientContext context;
    HealthCheckResponse response;
    grpc::health::v1::Health::Stub(client.channel()).Check(&context, {}, &response);
    return response.status() == HealthCheckResponse::NOT_SERVING;
  }));
  EXPECT_EQ(client.jobs().List().status(), absl::OkStatus());
}

TEST(ConfigurationTest, EnvironmentSetsWhatFlagsDoNot) {
  const ScratchDirectory scratch;
  Process server({"/usr/bin/env", "AKIN_DATA_DIR=" + scratch.path().string(), "AKIN_REQUIRE_TOKENS=true",
                  "AKIN_LISTEN=overridden", "AKIN_LOG_FORMAT=json", "AKIN_VERSION=1", BuiltProgram("akin-server"),
                  "--listen", "127.0.0.1:0", "--ready-fd", "1"});
  const std::string ready = server.ReadLine().value_or("");
  ASSERT_THAT(ready, testing::StartsWith("ready ")) << server.Errors();
  EXPECT_THAT(Must(client::Client::Connect(ready.substr(6))).jobs().List(), FailsWith(Code::kUnauthenticated, "token"));
  EXPECT_THAT(server.Errors(), testing::StartsWith(R"({"time":)"));
  EXPECT_TRUE(std::filesystem::exists(scratch.path() / "akin.db"));

  // A value that makes no sense must not leave the default in force.
  for (const char* setting :
       {"AKIN_JOBS=many", "AKIN_REQUIRE_TOKENS=please", "AKIN_LOG_FORMAT=xml", "AKIN_DRAIN_SECONDS=nan"}) {
    const Process::Outcome outcome =
        Process({"/usr/bin/env", setting, BuiltProgram("akin-server"), "--data-dir", scratch.path()}).Wait();
    EXPECT_EQ(outcome.exit_code, 2) << setting;
  }
  EXPECT_THAT(RunProgram("akin-server", {"--version"}).out, testing::MatchesRegex("akin-server [0-9]+\\.[0-9.]+\n"));
}

}  // namespace
}  // namespace akin
