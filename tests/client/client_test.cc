#include "client/client.h"

#include <fmt/core.h>

#include "client/matrices.h"
#include "tests/client/flaky_proxy.h"
#include "tests/support/server_process.h"
#include "tests/support/status.h"

namespace akin::client {
namespace {

using absl::StatusCode;

class ClientTest : public testing::Test {
 protected:
  std::string FirstCell(const v1::Dataset& dataset, int64_t row) {
    return Must(client.datasets().Rows(dataset.name(), {row})).at(0).cells(0).text();
  }

  static v1::Job KMeansOf(const v1::Dataset& dataset, int clusters) {
    v1::Job job;
    job.set_dataset(dataset.name());
    job.set_method("kmeans");
    job.set_clusters(clusters);
    return job;
  }

  // Even rows lie near 0, and odd ones near 10.
  v1::Dataset UploadTwoBlobs(int rows) {
    Eigen::MatrixXd points = Eigen::MatrixXd::Random(rows, 2);
    for (int row = 1; row < rows; row += 2) points.row(row).array() += 10;
    return Must(client.datasets().Upload(FromMatrix(points)));
  }

  ServerProcess server;
  Client client = Must(Client::Connect(server.address()));
  ScratchDirectory scratch;
};

TEST_F(ClientTest, QuickstartTurnsLeftAndRightIntoTopAndBottom) {
  const Process::Outcome outcome = Process({BuiltProgram("akin_quickstart"), server.address()}).Wait();
  EXPECT_EQ(outcome.out, "left and right\ntop and bottom\n") << outcome.err;
}

TEST_F(ClientTest, MatricesOfAnyLayoutArriveRowByRow) {
  const Eigen::MatrixXd by_column{{1, 2, 3}, {4, 0, 6}};
  const Eigen::Matrix<float, 2, 3, Eigen::RowMajor> by_row = by_column.cast<float>();
  const Eigen::SparseMatrix<double> sparse = by_column.sparseView();
  EXPECT_EQ(FirstCell(Must(client.datasets().Upload(FromMatrix(by_column))), 1), "[4, 0, 6]");
  EXPECT_EQ(FirstCell(Must(client.datasets().Upload(FromMatrix(by_row))), 1), "[4, 0, 6]");
  EXPECT_EQ(FirstCell(Must(client.datasets().Upload(FromMatrix(by_row.rightCols(2)))), 0), "[2, 3]");
  EXPECT_EQ(FirstCell(Must(client.datasets().Upload(FromMatrix(sparse))), 1), "0:4 2:6");
}

TEST_F(ClientTest, InputsAndResultsLargerThanAMessageComeWhole) {
  constexpr int kRows = 300'000;
  const v1::Job job = Must(client.jobs().Run(KMeansOf(UploadTwoBlobs(kRows), 2)));
  const v1::Assignments rows = Must(client.results().Assignments(job.result()));
  ASSERT_EQ(rows.clusters_size(), kRows);
  for (int row = 1; row < kRows; ++row) ASSERT_NE(rows.clusters(row), rows.clusters(row - 1));

  const v1::Assignments placed =
      Must(client.results().Predict(job.result(), FromMatrix(Eigen::MatrixXd::Constant(kRows, 2, 10))));
  EXPECT_EQ(std::ranges::count(placed.clusters(), rows.clusters(1)), kRows);
}

TEST_F(ClientTest, UploadOutlivesAKilledServerAndIsStoredOnce) {
  std::string table = "x,y\n";
  for (int row = 0; row < 400'000; ++row) table += fmt::format("{}.5,{}\n", row, row % 7);
  bool killed = false;
  const auto kill_once = [&](int64_t sent, int64_t total) {
    if (sent > total / 2 && !std::exchange(killed, true)) server.Restart();
  };
  const v1::Dataset dataset =
      Must(client.datasets().Upload(File{scratch.Write("big.csv", table)}, {.on_progress = kill_once}));
  server.Restart();
  EXPECT_TRUE(killed);
  EXPECT_EQ(Must(client.datasets().List()).size(), 1);
  EXPECT_EQ(FirstCell(dataset, 399'999), "399999.5");
}

TEST_F(ClientTest, UploadResumesOverALinkThatNeverCarriesItWhole) {
  std::string table = "x,y\n";
  for (int row = 0; row < 1'500'000; ++row) table += fmt::format("{}.5,{}\n", row, row % 7);
  const FlakyProxy proxy(server.address(), /*bytes_per_connection=*/table.size() / 2);
  const Client flaky = Must(Client::Connect(proxy.address())).WithDeadline(absl::Now() + absl::Seconds(30));
  const v1::Dataset dataset = Must(flaky.datasets().Upload(File{scratch.Write("big.csv", table)}));
  EXPECT_EQ(dataset.row_count(), 1'500'000);
  EXPECT_EQ(FirstCell(dataset, 1'499'999), "1499999.5");
}

TEST_F(ClientTest, TypedRowsKeepTheirColumns) {
  v1::Rows rows;
  rows.add_column_names("city");
  for (const char* city : {"Oslo", "Lima"}) rows.add_records()->add_values()->set_text(city);
  const v1::Dataset dataset = Must(client.datasets().Upload(FromRecords(rows)));
  EXPECT_EQ(dataset.columns(0).name(), "city");
  EXPECT_EQ(FirstCell(dataset, 1), "Lima");
}

TEST_F(ClientTest, UploadThatIsCutShortStoresNothing) {
  static const std::stop_source stop;  // g++ 12 wrongly calls one on the stack uninitialized.
  const auto cut = [&](int64_t, int64_t) { stop.request_stop(); };
  const File file{scratch.Write("small.csv", "x\n1.5\n2.5\n")};
  EXPECT_THAT(client.WithStop(stop.get_token()).datasets().Upload(file, {.on_progress = cut}),
              FailsWith(StatusCode::kCancelled, ""));
  EXPECT_THAT(Must(client.datasets().List()), testing::IsEmpty());
}

TEST_F(ClientTest, WatchFollowsARunningJobThroughAKill) {
  v1::Job job = KMeansOf(Must(client.datasets().Upload(FromMatrix(Eigen::MatrixXf::Random(20'000, 8).eval()))), 50);
  (*job.mutable_options())["restarts"] = "20";
  bool killed = false;
  job = Must(client.jobs().Run(job, [&](const v1::Job& seen) {
    if (seen.state() == v1::Job::STATE_RUNNING && !std::exchange(killed, true)) server.Restart();
  }));
  EXPECT_TRUE(killed);
  EXPECT_EQ(Must(client.results().Get(job.result())).cluster_count(), 50);
}

TEST_F(ClientTest, CampaignGoesOnWhereItWasAfterAKill) {
  v1::Campaign campaign;
  campaign.set_dataset(UploadTwoBlobs(100).name());
  campaign = Must(client.campaigns().Create(campaign));
  const Annotator::Stream submit = client.campaigns().Join(campaign.name(), "tester").OpenStream();
  v1::Question question = Must(submit({}, 1)).next().questions(0);
  for (int answers = 0; answers < 5; ++answers) {
    const bool same = question.left().index() % 2 == question.right().index() % 2;
    question =
        Must(submit({MakeAnswer(question, same ? v1::VERDICT_SAME : v1::VERDICT_DIFFERENT)}, 1)).next().questions(0);
  }
  server.Restart();
  const v1::QuestionBatch after = Must(submit({}, 1)).next();
  EXPECT_EQ(after.answer_count(), 5);
  EXPECT_EQ(after.questions(0).left().index(), question.left().index());
  EXPECT_EQ(after.questions(0).right().index(), question.right().index());
}

TEST_F(ClientTest, PredictorOutlivesABadRequest) {
  const v1::Job job = Must(client.jobs().Run(KMeansOf(UploadTwoBlobs(100), 2)));
  const Predictor predict = client.results().OpenPredictor(job.result());
  v1::Rows rows;
  rows.mutable_dense()->set_column_count(2);
  rows.mutable_dense()->add_doubles(10);
  EXPECT_THAT(predict(rows), FailsWith(StatusCode::kInvalidArgument, ""));
  rows.mutable_dense()->add_doubles(10);
  EXPECT_EQ(Must(predict(rows)).clusters(0), Must(client.results().Assignments(job.result())).clusters(1));
}

TEST_F(ClientTest, DeadlineEndsTheRetries) {
  server.Kill();
  EXPECT_THAT(client.WithDeadline(absl::Now() + absl::Milliseconds(100)).jobs().List(),
              FailsWith(StatusCode::kDeadlineExceeded, ""));
  EXPECT_THAT(Client::Connect(server.address()), FailsWith(StatusCode::kUnavailable, server.address()));
}

}  // namespace
}  // namespace akin::client
