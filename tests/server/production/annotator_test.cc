#include "akin/v1/campaign.grpc.pb.h"
#include "tests/server/production/guarded_test.h"

namespace akin {
namespace {

using testing::ElementsAre;

class AnnotatorTest : public GuardedTest {
 protected:
  static v1::Answer Same(int left, int right) { return client::MakeAnswer(left, right, v1::VERDICT_SAME); }

  // The ids on all pages.
  std::vector<int64_t> OwnHistory(const std::string& fields) const {
    auto request = FromText<v1::ListConstraintsRequest>("parent: 'campaigns/1' page_size: 2 " + fields);
    std::vector<int64_t> ids;
    do {
      grpc::ClientContext context;
      v1::ListConstraintsResponse page;
      Must(FromGrpc(v1::CampaignService::Stub(annotator_.channel()).ListConstraints(&context, request, &page)));
      for (const v1::Constraint& constraint : page.constraints()) ids.push_back(constraint.id());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return ids;
  }

  const std::string dataset_ = UploadGroups();
  const std::string campaign_ = NewCampaign(dataset_);
  const client::Client annotator_ = Bearing(NewAnnotator("first", campaign_).secret());
};

TEST_F(AnnotatorTest, AnswersOnlyAsThemselvesWhileAServiceNamesAnybody) {
  Must(annotator_.campaigns().Join(campaign_, "").Submit({Same(0, 4)}));
  Must(NewService().campaigns().Join(campaign_, "second").Submit({Same(1, 5)}));
  const client::Annotator impostor = annotator_.campaigns().Join(campaign_, "second");
  for (const absl::Status& status :
       {impostor.Submit({Same(2, 6)}).status(), impostor.OpenStream()({Same(2, 6)}, 0).status(),
        impostor.Undo().status(), impostor.Next().status(), impostor.Leave()}) {
    EXPECT_THAT(status, FailsWith(Code::kPermissionDenied, R"(for the annotator "first")"));
  }
  EXPECT_THAT(Must(client_.campaigns().Constraints(campaign_)),
              ElementsAre(testing::Property(&v1::Constraint::annotator, "first"),
                          testing::Property(&v1::Constraint::annotator, "second")));
}

TEST_F(AnnotatorTest, EachMessageOfAStreamIsJudged) {
  const std::string other = NewCampaign(dataset_);
  grpc::ClientContext context;
  const auto stream = v1::CampaignService::Stub(annotator_.channel()).Annotate(&context);
  auto request = FromText<v1::SubmitAnswersRequest>("answers {left: 0 right: 4 verdict: VERDICT_SAME}");
  v1::SubmitAnswersResponse response;
  request.set_campaign(campaign_);
  ASSERT_TRUE(stream->Write(request) && stream->Read(&response));
  request.set_campaign(other);
  EXPECT_FALSE(stream->Write(request) && stream->Read(&response));
  EXPECT_THAT(FromGrpc(stream->Finish()), FailsWith(Code::kPermissionDenied, other));
  EXPECT_THAT(Must(client_.campaigns().Constraints(other)), testing::IsEmpty());
}

TEST_F(AnnotatorTest, ReadsAndChangesOnlyTheirOwnAnswers) {
  for (int row = 0; row < 6; ++row) {
    Must(client_.campaigns().Join(campaign_, row % 2 == 0 ? "first" : "second").Submit({Same(row, row + 8)}));
  }
  EXPECT_THAT(OwnHistory(""), ElementsAre(1, 3, 5));
  EXPECT_THAT(OwnHistory("newest_first: true"), ElementsAre(5, 3, 1));
  EXPECT_THROW(OwnHistory("annotator: 'second'"), std::runtime_error);

  Must(client_.campaigns().Import(FromText<v1::ImportConstraintsRequest>(
      "campaign: 'campaigns/1' annotator: 'first' ruling: true pairs {left: 20 right: 24 verdict: VERDICT_SAME}")));
  const auto retract = [&](int id) {
    return annotator_.campaigns().Change(FromText<v1::ChangeConstraintRequest>(
        fmt::format("campaign: 'campaigns/1' constraint_id: {} verdict: VERDICT_RETRACTED", id)));
  };
  EXPECT_THAT(retract(2), FailsWith(Code::kPermissionDenied, "not one of your answers"));
  EXPECT_THAT(retract(7), FailsWith(Code::kPermissionDenied, "not one of your answers"));
  EXPECT_EQ(Must(retract(3)).annotator(), "first");
}

TEST_F(AnnotatorTest, SeesTheShownCellsAndTheClustersButNoLabels) {
  const v1::Row row = Must(annotator_.datasets().Rows(dataset_, {3})).at(0);
  Words columns;
  for (const v1::Cell& cell : row.cells()) columns.push_back(cell.column());
  EXPECT_THAT(columns, ElementsAre("key", "x", "y"));
  EXPECT_EQ(row.id(), "r3");
  const auto labels = FromText<v1::ListRowsRequest>("parent: 'datasets/1' columns: ['x', 'truth']");
  EXPECT_THAT(annotator_.datasets().ForEachRow(labels, [](v1::Row&) { return absl::OkStatus(); }),
              FailsWith(Code::kPermissionDenied, "truth"));

  const v1::Result result = Must(annotator_.campaigns().Clustering(campaign_));
  EXPECT_FALSE(result.has_agreement());
  EXPECT_THAT(result.clusters(0).traits(), testing::Not(testing::IsEmpty()));
  EXPECT_EQ(Must(annotator_.results().Assignments(result.name())).ids(3), "r3");

  v1::ExportResultRequest request;
  request.set_name(result.name());
  std::string file;
  const auto append = [&](std::string_view bytes) {
    file += bytes;
    return absl::OkStatus();
  };
  Must(annotator_.results().Export(request, append));
  EXPECT_THAT(file, testing::StartsWith("row,key,cluster,confidence\n"));
  request.set_original_columns(true);
  EXPECT_THAT(annotator_.results().Export(request, append), FailsWith(Code::kPermissionDenied, "only rows' clusters"));
}

TEST_F(AnnotatorTest, ReachesNothingElseOnTheSameDataset) {
  for (const std::string& source : {Must(client_.jobs().Run(KMeansJob(dataset_))).result(),
                                    Must(client_.campaigns().Clustering(NewCampaign(dataset_))).name(), dataset_}) {
    EXPECT_THAT(annotator_.results().Get(source), FailsWith(Code::kPermissionDenied, source));
    v1::StreamLayoutRequest layout;
    layout.set_source(source);
    EXPECT_THAT(annotator_.results().Layout(layout), FailsWith(Code::kPermissionDenied, source));
  }
}

TEST_F(AnnotatorTest, CannotUseUpTheServersStreams) {
  std::vector<client::Annotator::Stream> streams;
  for (int open = 0; open < 16; ++open) {
    Must(streams.emplace_back(annotator_.campaigns().Join(campaign_, "").OpenStream())({}, 0));
  }
  EXPECT_THAT(annotator_.campaigns().Get(campaign_), FailsWith(Code::kResourceExhausted, "16 calls"));
  Must(Bearing(NewAnnotator("second", campaign_).secret()).campaigns().Get(campaign_));
  streams.pop_back();
  EXPECT_TRUE(Eventually([&] { return annotator_.campaigns().Get(campaign_).ok(); }));
}

}  // namespace
}  // namespace akin
