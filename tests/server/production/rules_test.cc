#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/empty.pb.h>

#include <map>
#include <set>

#include "tests/server/production/guarded_test.h"
#include "tests/server/production/transports.h"

namespace akin {

// Every .proto file of the API, as protoc describes them.
extern const std::string_view kApiDescriptors;

namespace {

// Who may make a call besides the administrator: a (s)ervice, the campaign's (a)nnotator, an annotator of
// an(o)ther campaign, a (w)orker.
struct Expectation {
  std::string_view roles;
  // About the fixture's resources, as text.
  std::string request;
  Reception::Kind if_allowed = Reception::kServed;
};

constexpr Reception::Kind kFaulted = Reception::kFaultedByLogic;

const std::map<std::string, Expectation> kExpectations = {
    {"StreamBackup", {""}},

    {"CreateCampaign", {"s", "campaign {dataset: 'datasets/9'}", kFaulted}},
    {"GetCampaign", {"sa", "name: 'campaigns/1'"}},
    {"ListCampaigns", {"s"}},
    {"UpdateCampaign", {"s", "campaign {name: 'campaigns/9'}", kFaulted}},
    {"DeleteCampaign", {"s", "name: 'campaigns/1'", kFaulted}},
    {"ListStrategies", {"s"}},
    {"NextQuestions", {"sa", "campaign: 'campaigns/1' annotator: 'first'"}},
    {"ReleaseQuestions", {"sa", "campaign: 'campaigns/1' annotator: 'first'"}},
    {"SubmitAnswers", {"sa", "campaign: 'campaigns/1' annotator: 'first' next_count: 1"}},
    {"Annotate", {"sa", "campaign: 'campaigns/1' annotator: 'first' next_count: 1"}},
    {"UndoAnswer", {"sa", "campaign: 'campaigns/1' annotator: 'first' request_id: 'undo'"}},
    {"ChangeConstraint",
     {"sa", "campaign: 'campaigns/1' annotator: 'first' constraint_id: 1 verdict: VERDICT_SKIP request_id: 'change'"}},
    {"ImportConstraints", {"s", "campaign: 'campaigns/1' pairs {left: 9 right: 13 verdict: VERDICT_SAME}"}},
    {"ListConstraints", {"sa", "parent: 'campaigns/1'"}},
    {"ExportConstraints", {"s", "campaign: 'campaigns/1'"}},
    {"ListConflicts", {"sa", "parent: 'campaigns/1'"}},
    {"ListNeighborhoods", {"s", "parent: 'campaigns/1'"}},
    {"ListAnnotators", {"s", "parent: 'campaigns/1'"}},
    {"GetClustering", {"sa", "campaign: 'campaigns/1'"}},
    {"SnapshotCampaign", {"s", "campaign: 'campaigns/1'"}},
    {"NameCluster", {"s", "campaign: 'campaigns/1' cluster: 99 display_name: 'a'", kFaulted}},
    {"MergeClusters", {"s", "campaign: 'campaigns/1'", kFaulted}},

    {"UploadDataset", {"s", "header {}", kFaulted}},
    {"GetUpload", {"s", "request_id: 'none'", kFaulted}},
    {"GetDataset", {"s", "name: 'datasets/1'"}},
    {"ListDatasets", {"s"}},
    {"DeleteDataset", {"s", "name: 'datasets/1'", kFaulted}},
    {"ListRows", {"sa", "parent: 'datasets/1'"}},

    {"CreateJob", {"s", "job {dataset: 'datasets/1' method: 'kmeans' clusters: 2}"}},
    {"GetJob", {"s", "name: 'jobs/1'"}},
    {"ListJobs", {"s"}},
    {"WatchJob", {"s", "name: 'jobs/1'"}},
    {"CancelJob", {"s", "name: 'jobs/1'"}},
    {"DeleteJob", {"s", "name: 'jobs/99'", kFaulted}},
    {"ListMethods", {"s"}},

    {"StreamLayout", {"sa", "source: 'campaigns/1'"}},

    {"GetResult", {"sa", "name: 'results/1'"}},
    {"ListResults", {"s"}},
    {"DeleteResult", {"s", "name: 'results/99'", kFaulted}},
    {"DeriveResult", {"s", "name: 'results/1' clusters: 2", kFaulted}},
    {"ListAssignments", {"sa", "parent: 'results/1'"}},
    {"StreamAssignments", {"sa", "parent: 'results/1'"}},
    {"ListClusters", {"sa", "parent: 'results/1'"}},
    {"ListFeatureWeights", {"s", "parent: 'results/1'"}},
    {"MeasureHubness", {"s", "name: 'results/1'"}},
    {"ExportResult", {"s", "name: 'results/1'"}},  // An annotator's would hold the ids, which are hidden here.
    {"Predict", {"s", "result: 'results/1' rows {dense {column_count: 2 doubles: [0, 0]}}"}},
    {"StreamPredict", {"s", "result: 'results/1' rows {dense {column_count: 2 doubles: [0, 0]}}"}},
    {"PredictFile", {"s", "header {result: 'results/1'}", kFaulted}},

    {"CreateToken", {"s", "token {role: ROLE_ANNOTATOR annotator: 'third' campaigns: 'campaigns/1'}"}},
    {"ListTokens", {"s"}},
    {"DeleteToken", {"s", "name: 'tokens/99'", kFaulted}},
    {"GetCaller", {"saow"}},

    {"LeaseJob", {"w", "", kFaulted}},
    {"RenewLease", {"w", "", kFaulted}},
    {"ReleaseLease", {"w", "", kFaulted}},
    {"ReadInput", {"w", "", kFaulted}},
    {"SaveCheckpoint", {"w", "", kFaulted}},
    {"FinishJob", {"w", "", kFaulted}},
};

// A hidden id, a hidden feature, the label's column and one of its values, and another annotator.
const Words kNotForAnnotators = {"private-key-", "private_depth", "private_truth", "private-class-", "private-person"};

class RulesTest : public GuardedTest, public testing::WithParamInterface<Transport (*)(const ServerProcess&)> {
 protected:
  RulesTest() : GuardedTest({"--http-listen", "127.0.0.1:0"}) {
    const std::string campaign = NewCampaign(UploadPartlyHidden());
    const std::string other = NewCampaign(UploadGroups());
    // Of these, the last contradicts the others.
    const auto same = [](int left, int right) { return client::MakeAnswer(left, right, v1::VERDICT_SAME); };
    Must(client_.campaigns().Join(campaign, "first").Submit({same(1, 5), same(2, 6)}));
    Must(client_.campaigns()
             .Join(campaign, "private-person")
             .Submit({same(0, 4), same(4, 8), client::MakeAnswer(0, 8, v1::VERDICT_DIFFERENT)}));
    Must(client_.campaigns().Snapshot(campaign));
    snapshot_ = Must(client_.results().List()).at(0).name();
    Must(client_.jobs().Run(KMeansJob("datasets/1")));
    secrets_ = {{'A', NewToken("role: ROLE_ADMINISTRATOR").secret()},
                {'s', NewToken("role: ROLE_SERVICE").secret()},
                {'a', NewAnnotator("first", campaign).secret()},
                {'o', NewAnnotator("first", other).secret()},
                {'w', NewToken("role: ROLE_WORKER").secret()}};
  }

  std::string UploadPartlyHidden() {
    std::string csv = "key,x,private_depth,private_truth\n";
    for (int row = 0; row < 80; ++row) {
      csv += fmt::format("private-key-{},{}.{},{}.{},private-class-{}\n", row, row % 2 * 10, row, row % 4 / 2 * 10, row,
                         row % 4);
    }
    client::UploadOptions options;
    for (const char* column : {"name: 'key' role: COLUMN_ROLE_ID shown: false", "name: 'private_depth' shown: false",
                               "name: 'private_truth' role: COLUMN_ROLE_LABEL"}) {
      options.columns.push_back(FromText<v1::ColumnOptions>(column));
    }
    return Must(client_.datasets().Upload(CsvFile(csv), options)).name();
  }

  std::vector<const google::protobuf::MethodDescriptor*> EveryMethod() {
    google::protobuf::FileDescriptorSet files;
    EXPECT_TRUE(files.ParseFromArray(kApiDescriptors.data(), static_cast<int>(kApiDescriptors.size())));
    std::vector<const google::protobuf::MethodDescriptor*> methods;
    for (const google::protobuf::FileDescriptorProto& description : files.file()) {
      const google::protobuf::FileDescriptor& file = *pool_.BuildFile(description);
      for (int service = 0; service < file.service_count(); ++service) {
        for (int method = 0; method < file.service(service)->method_count(); ++method) {
          methods.push_back(file.service(service)->method(method));
        }
      }
    }
    return methods;
  }

  void TryWithEveryRole(const google::protobuf::MethodDescriptor& method, const Expectation& expected) {
    const std::unique_ptr<google::protobuf::Message> request(messages_.GetPrototype(method.input_type())->New());
    std::string text = expected.request;
    if (const size_t at = text.find("results/1"); at != std::string::npos) text.replace(at, 9, snapshot_);
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, request.get()));
    const std::optional<Reception> anonymous = transport_(method, *request, "");
    if (!anonymous) return void(unreached_.insert(method.name()));
    EXPECT_EQ(anonymous->kind, Reception::kUnauthenticated) << anonymous->seen;
    EXPECT_EQ(transport_(method, *request, "akin_made_up")->kind, Reception::kUnauthenticated);
    for (const auto& [role, secret] : secrets_) {
      const bool allowed = role == 'A' || expected.roles.find(role) != std::string_view::npos;
      const Reception reception = *transport_(method, *request, secret);
      EXPECT_EQ(reception.kind, allowed ? expected.if_allowed : Reception::kDenied)
          << "role " << role << ": " << reception.seen.substr(0, 300);
      // What the service sees in the same calls shows that the search below could find something.
      if (role == 's' && expected.roles.find('a') != std::string_view::npos) seen_by_service_ += reception.seen;
      if (role != 'a' && role != 'o') continue;
      for (const std::string& hidden : kNotForAnnotators)
        EXPECT_EQ(reception.seen.find(hidden), std::string::npos) << hidden;
    }
  }

  const Transport transport_ = GetParam()(server_);
  google::protobuf::DescriptorPool pool_;
  google::protobuf::DynamicMessageFactory messages_;
  std::string snapshot_;
  std::map<char, std::string> secrets_;
  std::set<std::string> unreached_;
  std::string seen_by_service_;
};

TEST_P(RulesTest, EveryCallAdmitsExactlyItsRoles) {
  const auto methods = EveryMethod();
  EXPECT_EQ(methods.size(), kExpectations.size());
  for (const google::protobuf::MethodDescriptor* method : methods) {
    SCOPED_TRACE(method->full_name());
    ASSERT_TRUE(kExpectations.contains(method->name())) << "Give it a rule in rules.cc, and say here what to expect.";
    TryWithEveryRole(*method, kExpectations.at(method->name()));
    // HTTP leaves out only the workers' calls, and those that stream both ways to save round trips.
    const bool is_for_grpc = method->service()->name() == "WorkerService" || method->name() == "Annotate" ||
                             method->name() == "StreamPredict";
    EXPECT_TRUE(!unreached_.contains(method->name()) || is_for_grpc);
  }
  for (const std::string& hidden : kNotForAnnotators)
    EXPECT_NE(seen_by_service_.find(hidden), std::string::npos) << hidden;
}

INSTANTIATE_TEST_SUITE_P(Grpc, RulesTest, testing::Values(GrpcTransport), [](const auto&) { return "Transport"; });
INSTANTIATE_TEST_SUITE_P(Http, RulesTest, testing::Values(HttpTransport), [](const auto&) { return "Transport"; });

class BuiltInServicesTest : public GuardedTest {
 protected:
  BuiltInServicesTest() : GuardedTest({"--health-listen", "127.0.0.1:0"}) {}

  static Reception ListServices(const std::string& address, const std::string& secret) {
    google::protobuf::Empty request;
    request.GetReflection()->MutableUnknownFields(&request)->AddLengthDelimited(/*list_services*/ 7, "*");
    return CallOverGrpc(address, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", request, secret);
  }
};

TEST_F(BuiltInServicesTest, ReflectionIsForServicesAndHealthForAnybody) {
  const std::string service = NewToken("role: ROLE_SERVICE").secret();
  EXPECT_THAT(ListServices(server_.address(), service).seen, testing::HasSubstr("akin.v1.JobService"));
  const Reception anonymous = ListServices(server_.address(), "");
  EXPECT_EQ(anonymous.kind, Reception::kUnauthenticated);
  EXPECT_THAT(anonymous.seen, testing::Not(testing::HasSubstr("JobService")));
  EXPECT_EQ(ListServices(server_.address(), NewToken("role: ROLE_WORKER").secret()).kind, Reception::kDenied);

  const google::protobuf::Empty nothing;
  for (const std::string& address : {server_.address(), server_.health_address()}) {
    EXPECT_EQ(CallOverGrpc(address, "/grpc.health.v1.Health/Check", nothing, "").kind, Reception::kServed);
  }
  EXPECT_THAT(ListServices(server_.health_address(), service).seen, testing::HasSubstr("health checks only"));
  EXPECT_NE(CallOverGrpc(server_.health_address(), "/akin.v1.JobService/ListJobs", nothing, service).kind,
            Reception::kServed);
}

}  // namespace
}  // namespace akin
