#include <google/protobuf/util/time_util.h>

#include <sstream>

#include "akin/v1/campaign.grpc.pb.h"
#include "akin/v1/dataset.grpc.pb.h"
#include "akin/v1/token.grpc.pb.h"
#include "tests/server/production/guarded_test.h"

namespace akin {
namespace {

using testing::HasSubstr;
using testing::Not;

using TokensTest = GuardedTest;

TEST_F(TokensTest, SecretIsStoredOnlyAsAHashInPrivateFiles) {
  namespace fs = std::filesystem;
  const v1::Token token = NewToken("role: ROLE_SERVICE display_name: 'nightly-import'");
  UploadGroups();
  server_.Kill();
  for (const char* name : {"akin.db", "akin.db-wal", "files"}) {
    fs::permissions(server_.data_dir() / name, fs::perms::group_read, fs::perm_options::add);
  }
  server_.Restart();
  EXPECT_EQ(Must(Bearing(token.secret()).tokens().Caller()).name(), token.name());
  EXPECT_EQ(Must(client_.tokens().List()).at(0).secret(), "");

  std::ostringstream stored;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(server_.data_dir())) {
    EXPECT_EQ(entry.status().permissions() & (fs::perms::group_all | fs::perms::others_all), fs::perms::none) << entry;
    if (entry.is_regular_file() && entry.file_size() > 0) stored << std::ifstream(entry.path()).rdbuf();
  }
  EXPECT_NE(stored.str().find("nightly-import"), std::string::npos);
  EXPECT_EQ(stored.str().find(token.secret().substr(5)), std::string::npos);
}

TEST_F(TokensTest, RevokingEndsTheOpenStreamsAndOutlivesACrash) {
  NewCampaign(UploadGroups());
  const v1::Token token = NewToken("role: ROLE_SERVICE");
  const client::Client service = Bearing(token.secret());
  grpc::ClientContext upload_context;
  v1::Dataset dataset;
  const auto upload = v1::DatasetService::Stub(service.channel()).UploadDataset(&upload_context, &dataset);
  ASSERT_TRUE(upload->Write(FromText<v1::UploadDatasetRequest>("header {request_id: 'u'}")));
  ASSERT_TRUE(upload->Write(FromText<v1::UploadDatasetRequest>(R"(data: 'x\n1\n2\n')")));
  ASSERT_TRUE(Eventually([&] { return service.datasets().GetUpload("u").ok(); }));
  grpc::ClientContext context;
  const auto answers = v1::CampaignService::Stub(service.channel()).Annotate(&context);
  v1::SubmitAnswersResponse response;
  ASSERT_TRUE(answers->Write(FromText<v1::SubmitAnswersRequest>("campaign: 'campaigns/1' annotator: 'a'")));
  ASSERT_TRUE(answers->Read(&response));

  Must(client_.tokens().Delete(token.name()));
  EXPECT_FALSE(answers->Read(&response));
  EXPECT_THAT(FromGrpc(answers->Finish()), FailsWith(Code::kUnauthenticated, "revoked"));
  upload->Write(FromText<v1::UploadDatasetRequest>("end {}"));
  EXPECT_THAT(FromGrpc(upload->Finish()), FailsWith(Code::kUnauthenticated, "revoked"));
  EXPECT_EQ(Must(client_.datasets().List()).size(), 1);
  server_.Restart();
  EXPECT_THAT(service.jobs().List(), FailsWith(Code::kUnauthenticated, "revoked"));
}

class NoJobRunsTest : public GuardedTest {
 protected:
  NoJobRunsTest() : GuardedTest({"--jobs", "0"}) {}
};

TEST_F(NoJobRunsTest, RevokingEndsAWatch) {
  const v1::Token token = NewToken("role: ROLE_SERVICE");
  const auto revoke = [&](const v1::Job&) { Must(client_.tokens().Delete(token.name())); };
  EXPECT_THAT(Bearing(token.secret()).jobs().Run(KMeansJob(UploadGroups()), revoke),
              FailsWith(Code::kUnauthenticated, "revoked"));
}

TEST_F(TokensTest, ExpiryReachesAnOpenStream) {
  using google::protobuf::util::TimeUtil;
  const std::string campaign = NewCampaign(UploadGroups());
  auto token = FromText<v1::Token>("role: ROLE_SERVICE expire_time {seconds: 1}");
  EXPECT_THAT(client_.tokens().Create(token), FailsWith(Code::kInvalidArgument, "passed"));
  *token.mutable_expire_time() = TimeUtil::GetCurrentTime() + TimeUtil::SecondsToDuration(2);
  const client::Client service = Bearing(Must(client_.tokens().Create(token)).secret());
  const client::Annotator::Stream submit = service.campaigns().Join(campaign, "a").OpenStream();
  Must(submit({}, 0));
  ASSERT_TRUE(Eventually([&] { return !service.jobs().List().ok(); }));
  EXPECT_THAT(submit({client::MakeAnswer(0, 4, v1::VERDICT_SAME)}, 0), FailsWith(Code::kUnauthenticated, "expired"));
  EXPECT_THAT(Must(client_.campaigns().Constraints(campaign)), testing::IsEmpty());
}

TEST_F(TokensTest, ServiceManagesAnnotatorsTokensOnly) {
  const v1::Token invited = NewAnnotator("first", NewCampaign(UploadGroups()));
  const v1::Token administrator = NewToken("role: ROLE_ADMINISTRATOR");
  const client::Tokens tokens = NewService().tokens();
  for (const char* role : {"role: ROLE_ADMINISTRATOR", "role: ROLE_SERVICE", "role: ROLE_WORKER"}) {
    EXPECT_THAT(tokens.Create(FromText<v1::Token>(role)), FailsWith(Code::kPermissionDenied, "administrator"));
  }
  EXPECT_THAT(Must(tokens.List()), testing::ElementsAre(testing::Property(&v1::Token::name, invited.name())));
  EXPECT_THAT(tokens.Delete(administrator.name()), FailsWith(Code::kPermissionDenied, "administrator"));
  Must(tokens.Delete(invited.name()));
  EXPECT_EQ(Must(client_.tokens().List()).size(), 2);
}

TEST_F(TokensTest, TokenThatMakesNoSenseIsRefused) {
  NewCampaign(UploadGroups());
  for (const auto& [fields, advice] : {std::pair("", "--role"),
                                       {"role: 77", "--role"},
                                       {"role: ROLE_SERVICE campaigns: 'campaigns/1'", "Only an annotator's"},
                                       {"role: ROLE_ANNOTATOR campaigns: 'campaigns/1'", "--annotator"},
                                       {"role: ROLE_ANNOTATOR annotator: 'a'", "--campaign"},
                                       {"role: ROLE_ANNOTATOR annotator: 'owner' campaigns: 'campaigns/1'", "owner"},
                                       {"role: ROLE_SERVICE expire_time {seconds: 999999999999}", "not a time"}}) {
    EXPECT_THAT(client_.tokens().Create(FromText<v1::Token>(fields)), FailsWith(Code::kInvalidArgument, advice));
  }
  const auto premature = FromText<v1::Token>("role: ROLE_ANNOTATOR annotator: 'a' campaigns: 'campaigns/2'");
  EXPECT_THAT(client_.tokens().Create(premature), FailsWith(Code::kNotFound, "campaigns/2"));
}

TEST_F(TokensTest, RepeatedCreationKeepsTheTokenAndReplacesItsSecret) {
  std::array<v1::Token, 2> made;
  for (v1::Token& token : made) {
    grpc::ClientContext context;
    const auto request = FromText<v1::CreateTokenRequest>("token {role: ROLE_SERVICE} request_id: 'r'");
    Must(FromGrpc(v1::TokenService::Stub(client_.channel()).CreateToken(&context, request, &token)));
  }
  EXPECT_EQ(Must(Bearing(made[1].secret()).tokens().Caller()).name(), made[0].name());
  EXPECT_THAT(Bearing(made[0].secret()).tokens().Caller(), FailsWith(Code::kUnauthenticated, "unknown"));
}

TEST_F(TokensTest, RequestIdsBelongToTheirCaller) {
  const client::Client first = NewService();
  const client::Client second = NewService();
  for (const std::string& id : {std::string("1"), std::string(256, 'x')}) {
    const auto upload = [&](const client::Client& caller) {
      return Must(caller.datasets().Upload(CsvFile(GroupsCsv(0, 20, 1)), {.request_id = id})).name();
    };
    const std::string dataset = upload(first);
    EXPECT_THAT(second.datasets().GetUpload(id), FailsWith(Code::kNotFound, "nothing"));
    EXPECT_NE(upload(second), dataset);
    EXPECT_EQ(upload(first), dataset);
    const std::string job = Must(first.jobs().Create(KMeansJob(dataset), id)).name();
    EXPECT_NE(Must(second.jobs().Create(KMeansJob(dataset), id)).name(), job);
    EXPECT_EQ(Must(first.jobs().Create(KMeansJob(dataset), id)).name(), job);
  }
}

TEST_F(TokensTest, CallOnTheSocketIsJudgedByItsToken) {
  const auto on_socket = [&](const std::string& secret) {
    return Must(client::Client::Connect(server_.socket_address(), {.token = secret})).jobs().List();
  };
  EXPECT_THAT(on_socket("wrong"), FailsWith(Code::kUnauthenticated, "unknown"));
  EXPECT_THAT(on_socket(NewToken("role: ROLE_WORKER").secret()), FailsWith(Code::kPermissionDenied, "ListJobs"));
  EXPECT_THAT(client::Client::Connect(server_.address(), {.token = "two\nlines"}),
              FailsWith(Code::kInvalidArgument, "not a token"));
}

TEST_F(TokensTest, CommandsMakeUseAndRevokeAToken) {
  const auto locally = [&](Words words) {
    words.insert(words.end(), {"--data-dir", server_.data_dir()});
    return RunProgram("akin", words);
  };
  const std::string secret = locally({"tokens", "create", "--role", "service", "--name", "ci", "--expires", "2d"}).out;
  const v1::Token token = Must(client_.tokens().List()).at(0);
  EXPECT_NEAR(token.expire_time().seconds() - token.create_time().seconds(), 2 * 86'400, 30);
  const Words list = {"datasets", "list", "--server", server_.address(), "--token-file", scratch_.Write("t", secret)};
  EXPECT_EQ(RunProgram("akin", list).exit_code, 0);
  const Process::Outcome from_environment = Process({"/usr/bin/env", "AKIN_TOKEN=" + secret, BuiltProgram("akin"),
                                                     "tokens", "whoami", "--server", server_.address()})
                                                .Wait();
  EXPECT_THAT(from_environment.out, HasSubstr("tokens/1"));
  EXPECT_THAT(locally({"tokens", "list"}).out, testing::AllOf(HasSubstr("ci"), Not(HasSubstr("akin_"))));
  EXPECT_EQ(locally({"tokens", "create", "--role", "service", "--expires", "soon"}).exit_code, 2);

  EXPECT_EQ(locally({"tokens", "revoke", "1"}).exit_code, 0);
  const Process::Outcome refused = RunProgram("akin", list);
  EXPECT_EQ(refused.exit_code, 6);
  EXPECT_THAT(refused.err, HasSubstr("revoked"));
}

TEST(TokenFileTest, TokenFromAFileIsReplacedWithTheFile) {
  const ScratchDirectory scratch;
  const std::string first(32, 'a');
  const std::string second(32, 'b');
  ServerProcess server({"--admin-token-file", scratch.Write("token", first + "\n")});
  const auto list_with = [&](const std::string& secret) {
    return Must(client::Client::Connect(server.address(), {.token = secret})).tokens().List().status().code();
  };
  EXPECT_EQ(list_with(first), Code::kOk);
  EXPECT_EQ(list_with(""), Code::kUnauthenticated);
  scratch.Write("token", second);
  server.Restart();
  EXPECT_EQ(list_with(first), Code::kUnauthenticated);
  EXPECT_EQ(list_with(second), Code::kOk);

  scratch.Write("token", "guessable");
  EXPECT_THAT([&] { server.Restart(); },
              testing::ThrowsMessage<std::runtime_error>(testing::AllOf(HasSubstr("16"), Not(HasSubstr("guessable")))));
}

}  // namespace
}  // namespace akin
