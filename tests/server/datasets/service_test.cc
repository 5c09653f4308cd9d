#include <fstream>
#include <thread>

#include "server/datasets/new_rows.h"
#include "tests/server/datasets/dataset_test.h"

namespace akin {
namespace {

using testing::ElementsAre;
using testing::IsNan;
using Service = DatasetTest;

constexpr absl::StatusCode kNotFound = absl::StatusCode::kNotFound;
constexpr const char* kPeople = "id,height,city,label\na,1.5,Oslo,yes\nb,1.75,Rome,no\n";
constexpr const char* kAppend = R"(append_to: "datasets/1")";
constexpr const char* kJoin = R"(parts { file_name: "tickets.csv" } parts { file_name: "data/embeddings.npy" })";

TEST_F(Service, RowsAndRequestIdsSurviveARestart) {
  const v1::Dataset first = Must(Upload(kPeople, R"(request_id: "r" parts { file_name: "data/people.csv" })"));
  EXPECT_EQ(first.display_name(), "people.csv");
  Restart();
  EXPECT_EQ(Must(Upload("other\n1\n", R"(request_id: "r")")).SerializeAsString(), first.SerializeAsString());
  EXPECT_EQ(Must(datasets->List({})).datasets_size(), 1);
  EXPECT_THAT(Numbers(*Open(first), "height"), ElementsAre(1.5, 1.75));
}

TEST_F(Service, ADamagedFileIsNotRead) {
  const v1::Dataset dataset = Must(Upload(kPeople));
  Restart();
  std::fstream(StoredFiles().at(0), std::ios::in | std::ios::out | std::ios::binary) << "oops";
  EXPECT_THAT(datasets->Open(dataset.name()), FailsWith(absl::StatusCode::kDataLoss, "damaged"));
}

TEST_F(Service, AnUploadCutShortStoresNothing) {
  Messages messages = MessagesOf({kPeople}, R"(request_id: "r")");
  messages.pop_back();
  EXPECT_THAT(Send(messages), FailsWith(absl::StatusCode::kAborted, "cut short"));
  EXPECT_THAT(Upload(kPeople, "parts { size_bytes: 1000 }"), FailsWith(kInvalid, "cut short"));
  EXPECT_THAT(Send({}), FailsWith(kInvalid, "starts with its header"));
  EXPECT_THAT(StoredFiles(), testing::IsEmpty());
  EXPECT_THAT(datasets->GetUpload(Proto<v1::GetUploadRequest>("request_id: 'r'")), FailsWith(kNotFound, "nothing"));
}

TEST_F(Service, ALargeUploadResumesWhereItWasCutOff) {
  std::string file = "x\n";
  std::vector<double> expected;
  while (file.size() < 3 << 20) file += fmt::format("{}\n", expected.emplace_back(std::ssize(expected) + 0.5));
  Messages messages = MessagesOf({file}, "request_id: 'r' parts {}");
  messages.resize(3);
  ASSERT_FALSE(Send(messages).ok());
  const auto request = Proto<v1::GetUploadRequest>("request_id: 'r'");
  EXPECT_THAT(Must(datasets->GetUpload(request)).received_bytes(), ElementsAre(2 << 20));
  EXPECT_THAT(Upload("", "request_id: 'r' parts { offset: 3000000 }"),
              FailsWith(absl::StatusCode::kFailedPrecondition, "holds 2097152"));
  EXPECT_EQ(Numbers(*Read(file.substr(2'000'000), "request_id: 'r' parts { offset: 2000000 }"), "x"), expected);
  EXPECT_EQ(Must(datasets->GetUpload(request)).dataset().name(), "datasets/1");
  EXPECT_EQ(StoredFiles().size(), 1);
}

TEST_F(Service, ARetryTakesOverFromAStreamThatHangs) {
  const Messages messages = MessagesOf({kPeople}, "request_id: 'r'");
  size_t next = 0;
  const auto outcome = datasets->UploadDataset({}, [&](v1::UploadDatasetRequest& message) {
    if (next == 2) Must(Send(messages));
    message = messages.at(next++);
    return true;
  });
  EXPECT_EQ(Must(outcome).row_count(), 2);
  EXPECT_EQ(Must(datasets->List({})).datasets_size(), 1);
}

TEST_F(Service, AppendingMakesARevisionAndKeepsTheOld) {
  Must(Upload(kPeople));
  std::vector<std::int64_t> appended;
  datasets->OnAppended([&](std::int64_t id) { appended.push_back(id); });
  EXPECT_EQ(Must(Upload("city,height\nLima,\n", kAppend)).revision(), 2);
  Must(Upload("c,2,Oslo,yes\n", kAppend));
  EXPECT_THAT(appended, ElementsAre(1, 1));
  EXPECT_THAT(Upload("city\nLima\n", kAppend), FailsWith(kInvalid, "needs the column \"height\""));
  EXPECT_THAT(Upload("city,height,age\nLima,1,9\n", kAppend), FailsWith(kInvalid, "\"age\", which datasets/1 lacks"));
  EXPECT_THAT(Upload("city,height\nLima,tall\n", kAppend), FailsWith(kInvalid, "\"tall\" is not a number"));
  Restart();
  const TablePointer table = Must(datasets->Open("datasets/1"));
  EXPECT_THAT(Numbers(*table, "height"), ElementsAre(1.5, 1.75, IsNan(), 2));
  EXPECT_THAT(Strings(*table, "id"), ElementsAre("a", "b", "", "c"));
  EXPECT_FALSE(table->columns()[1].complete);
  EXPECT_EQ(Must(datasets->Open("datasets/1", 1))->rows(), 2);
  EXPECT_THAT(datasets->Open("datasets/1", 4), FailsWith(kNotFound, "no revision 4"));
}

TEST_F(Service, AnAppendThatRepeatsAnIdIsRefusedWithItsLine) {
  Must(Upload(kPeople));
  const std::string named = std::string(kAppend) + " parts { file_name: 'more.csv' }";
  EXPECT_THAT(Upload("id,height,city\nc,1,Oslo\n,,\nb,1,Oslo\na,1,Oslo\n", named),
              FailsWith(kInvalid, R"(more.csv line 4, column "id": "b" is already the id of row 1 of datasets/1.)"));
  std::string large = "id,height,city\n";
  for (int line = 2; line < 100'000; ++line) large += fmt::format("p{},1.25,Oslo\n", line);
  EXPECT_THAT(Upload(large + "p7,1,Oslo\n", named),
              FailsWith(kInvalid, R"(line 100000, column "id": "p7" is already the id of more.csv line 7.)"));
  EXPECT_EQ(StoredFiles().size(), 1);

  Must(Upload(large, named));
  EXPECT_THAT(Upload("id,height,city\np99999,1,Oslo\n", named), FailsWith(kInvalid, "row 99999 of datasets/1"));
  for (int round = 0; round < 2; ++round) Must(Upload("id,height,city\n,1,Oslo\n,2,Rome\n", named));
}

TEST_F(Service, IdsThatRepeatAlreadyMayRepeatInAnAppend) {
  Must(Upload("customer,x\na,1.5\na,2.5\nb,3.5\n", "columns { name: 'customer' role: COLUMN_ROLE_ID }"));
  EXPECT_EQ(Must(Upload("customer,x\nb,4.5\n", kAppend)).row_count(), 4);
}

TEST_F(Service, OfAppendsOfOneIdAtTheSameTimeOneArrives) {
  Must(Upload(kPeople));
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([this] { Upload("id,height,city\nc,1,Oslo\n", kAppend).IgnoreError(); });
    }
  }
  EXPECT_THAT(Strings(*Must(datasets->Open("datasets/1")), "id"), ElementsAre("a", "b", "c"));
}

TEST_F(Service, SmallAppendsDoNotUseUpTheProcessMappings) {
  const auto mappings = [&] {
    std::ifstream maps("/proc/self/maps");
    int count = 0;
    for (std::string line; std::getline(maps, line);)
      count += line.find((directory.path() / "files").string()) != line.npos ? 1 : 0;
    return count;
  };
  std::vector<double> expected = {0.5};
  Must(Upload("x\n0.5\n"));
  while (expected.size() < 100) Must(Upload(fmt::format("x\n{}\n", expected.emplace_back(expected.size())), kAppend));
  EXPECT_THAT(mappings(), testing::AllOf(testing::Gt(0), testing::Le(64)));
  EXPECT_EQ(Numbers(*Must(datasets->Open("datasets/1")), "x"), expected);
}

TEST_F(Service, AppendsAtTheSameTimeAllArrive) {
  Must(Upload("x\n0.5\n"));
  {
    std::vector<std::jthread> threads;
    for (int i = 1; i <= 4; ++i) threads.emplace_back([this, i] { Must(Upload(fmt::format("x\n{}\n", i), kAppend)); });
  }
  EXPECT_THAT(Numbers(*Must(datasets->Open("datasets/1")), "x"), testing::UnorderedElementsAre(0.5, 1, 2, 3, 4));
}

TEST_F(Service, ATableJoinedToAMatrixIsClusteredByTheVectorsAndShownByTheText) {
  const std::string vectors = Npy("<f4", "(2, 2)", RawBytes<float>({1, 2, 3, 4}));
  const TablePointer table =
      Open(Send(MessagesOf({"id,body,n\n7,my printer is on fire,1\n9,I need a refund now,x\n", vectors}, kJoin)));
  EXPECT_EQ(Schema(*table), "id:ID:ID body:TEXT:IGNORED n:TEXT:IGNORED embeddings:EMBEDDING:FEATURE");
  EXPECT_THAT(table->shown_columns(), ElementsAre(0, 1, 2));
  EXPECT_THAT(Send(MessagesOf({"id,body\n7,hello\n", vectors}, kJoin)),
              FailsWith(kInvalid, "tickets.csv has 1 rows, but data/embeddings.npy has 2"));

  const TablePointer more = Open(
      Send(MessagesOf({"body\nhi\nho\n", vectors}, std::string(kAppend) + " parts {} parts { file_name: 'b.npy' }")));
  EXPECT_THAT(Numbers(*more, "embeddings"), ElementsAre(1, 2, 3, 4, 1, 2, 3, 4));
}

TEST_F(Service, AMatrixJoinedToLabelsAloneStaysAMatrix) {
  const std::string matrix = Npy("<f4", "(2, 2)", RawBytes<float>({1, 2, 3, 4}));
  EXPECT_THAT(Schema(*Open(Send(MessagesOf({"id,label\n7,cat\n9,dog\n", matrix}, kJoin)))),
              testing::EndsWith("LABEL embeddings:NUMBER:FEATURE"));
}

TEST_F(Service, AMatrixThatStartsWithATinyMessagePassesItsChecksumAfterARestart) {
  const std::string matrix = Npy("<f4", "(2, 2)", RawBytes<float>({1, 2, 3, 4}));
  Messages messages = MessagesOf({matrix.substr(2)}, "");
  messages.emplace(messages.begin() + 1)->set_data(matrix.substr(0, 2));
  const absl::StatusOr<v1::Dataset> dataset = Send(messages);
  Restart();
  EXPECT_THAT(Numbers(*Open(dataset), "values"), ElementsAre(1, 2, 3, 4));
}

TEST_F(Service, JoinedTablesMustAgreeOnTheirIds) {
  EXPECT_THAT(Open(Send(MessagesOf({"id,x\na,5\nb,2\n", "id,y\na,7\nb,1\n"}, "parts {} parts {}")))->feature_columns(),
              ElementsAre(1, 3));
  EXPECT_THAT(Send(MessagesOf({"id,x\na,5\nb,2\n", "id,y\nb,1\na,7\n"}, "parts {} parts {}")),
              FailsWith(kInvalid, "Sort them alike"));
}

absl::StatusOr<std::shared_ptr<const StoredTable>> ReadNewFile(const StoredTable& like, std::string_view bytes) {
  return ReadNewFiles(like, {{.bytes = bytes}});
}

TEST_F(Service, ANewMatrixIsReadWhereItLiesAndKeptAlive) {
  const TablePointer like = Read(Npy("<f4", "(2, 3)", RawBytes<float>({1, 2, 3, 4, 5, 6})));
  auto file = std::make_shared<std::string>(Npy("<f4", "(1, 3)", RawBytes<float>({7, 8, 9})));
  const TablePointer rows = Must(ReadNewFiles(*like, {{.bytes = *file, .owner = file}}));
  EXPECT_GT(file.use_count(), 1);
  file.reset();
  EXPECT_THAT(Numbers(*rows, "values"), ElementsAre(7, 8, 9));
}

TEST_F(Service, NewRowsCanComeInJoinedFiles) {
  const TablePointer like = Read("x,y\n1.5,2\n3,4\n");
  const TablePointer joined = Must(ReadNewFiles(*like, {{.bytes = "y\n7\n8\n"}, {.bytes = "x\n5\n6\n"}}));
  EXPECT_THAT(Numbers(*joined, "x"), ElementsAre(5, 6));
  EXPECT_THAT(Numbers(*joined, "y"), ElementsAre(7, 8));
  EXPECT_THAT(ReadNewFiles(*like, {{.bytes = "y\n7\n8\n"}, {.bytes = "x\n5\n"}}), FailsWith(kInvalid, "same rows"));
}

TEST_F(Service, NewRowsTakeTheDatasetsSchemaInAnyForm) {
  const TablePointer like = Read("id,x,y,label\na,1.5,2,p\nb,3,4,q\n");
  const std::vector<TablePointer> forms = {
      Must(ReadNewRows(*like, Proto<v1::Rows>("dense { column_count: 2 doubles: [0.1, 7] }"))),
      Must(ReadNewRows(*like, Proto<v1::Rows>("records { values { number: 0.1 } values { text: '7' } }"))),
      Must(ReadNewFile(*like, "y,extra,x\n7,hello,0.1\n")),
      Must(ReadNewFile(*like, "0.1,7\n")),
      Must(ReadNewFile(*like, R"({"y": 7, "x": 0.1})")),
      Must(ReadNewFile(*like, Npy("<f8", "(1, 2)", RawBytes<double>({0.1, 7})))),
  };
  for (const TablePointer& table : forms) {
    EXPECT_THAT(Numbers(*table, "x"), ElementsAre(0.1));
    EXPECT_THAT(Numbers(*table, "y"), ElementsAre(7));
    EXPECT_THAT(Strings(*table, "label"), ElementsAre(""));
  }
  EXPECT_FALSE(Must(ReadNewFile(*like, "x,y\n,7\n"))->columns()[1].complete);
  EXPECT_THAT(ReadNewFile(*like, "x,z\n1,7\n"), FailsWith(kInvalid, "needs the column \"y\""));
  EXPECT_THAT(ReadNewRows(*like, Proto<v1::Rows>("dense { column_count: 1 floats: 1 }")),
              FailsWith(kInvalid, "has 2 features"));
  EXPECT_EQ(StoredFiles().size(), 1);
}

TEST_F(Service, NewRowsFitAMatrixOfEitherKind) {
  const TablePointer dense = Read(Npy("<f4", "(1, 3)", RawBytes<float>({1, 2, 3})));
  const TablePointer sparse = Read("1 2:5\n");
  for (const TablePointer& like : {dense, sparse}) {
    EXPECT_THAT(Numbers(*Must(ReadNewFile(*like, "a,b,c\n4,0,6\n")), "values"), ElementsAre(4, 0, 6));
    EXPECT_THAT(Numbers(*Must(ReadNewFile(*like, "1 0:4 2:6\n")), "values"), ElementsAre(4, 0, 6));
  }
  EXPECT_THAT(Numbers(*Must(ReadNewFile(*sparse, "1 0:4 9:6\n")), "values"), ElementsAre(4, 0, 0));
  EXPECT_THAT(Upload("1 0:4 9:6\n", "append_to: 'datasets/2'"), FailsWith(kInvalid, "index 9 is past the last"));
}

TEST_F(Service, ListsComeInPages) {
  for (int i = 0; i < 3; ++i) Must(Upload(kPeople));
  auto request = Proto<v1::ListDatasetsRequest>("page_size: 2");
  request.set_page_token(Must(datasets->List(request)).next_page_token());
  const v1::ListDatasetsResponse last = Must(datasets->List(request));
  ASSERT_EQ(last.datasets_size(), 1);
  EXPECT_EQ(last.datasets(0).name(), "datasets/3");
  EXPECT_EQ(last.next_page_token(), "");

  auto rows = Proto<v1::ListRowsRequest>("parent: 'datasets/1' indexes: [1, 0] columns: 'city' page_size: 1");
  for (const char* city : {"Rome", "Oslo"}) {
    const v1::ListRowsResponse page = Must(datasets->ListRows(rows));
    EXPECT_EQ(page.rows(0).cells(0).text(), city);
    rows.set_page_token(page.next_page_token());
  }
  EXPECT_EQ(rows.page_token(), "");
  rows.set_indexes(0, 2);
  EXPECT_THAT(datasets->ListRows(rows), FailsWith(kPastLimit, "has no row 2"));
}

TEST_F(Service, DeletingFreesTheFilesButNotUnderAJob) {
  const TablePointer table = Read(kPeople);
  Must(storage->database().Write(
      [](Connection& sql) { return sql.Execute("INSERT INTO jobs (dataset, message) VALUES (1, '')"); }));
  std::vector<std::int64_t> deleted;
  datasets->OnDeleted([&](std::int64_t id) { deleted.push_back(id); });
  auto request = Proto<v1::DeleteDatasetRequest>("name: 'datasets/1'");
  EXPECT_THAT(datasets->Delete(request), FailsWith(absl::StatusCode::kFailedPrecondition, "used by 1 job."));
  request.set_force(true);
  Must(datasets->Delete(request));
  EXPECT_THAT(deleted, ElementsAre(1));
  EXPECT_THAT(StoredFiles(), testing::IsEmpty());
  EXPECT_THAT(datasets->Delete(request), FailsWith(kNotFound, "datasets/1"));
  EXPECT_THAT(datasets->Open("datasets/1"), FailsWith(kNotFound, "datasets/1"));
  EXPECT_THAT(Numbers(*table, "height"), ElementsAre(1.5, 1.75));
}

}  // namespace
}  // namespace akin
