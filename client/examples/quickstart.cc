// Uploads a matrix, clusters it, and then answers questions to get other clusters. Usage: akin_quickstart HOST:PORT

#include <iostream>

#include "client/client.h"
#include "client/matrices.h"
#include "proto/status/macros.h"

namespace v1 = akin::v1;

absl::Status Run(const std::string& address) {
  Eigen::MatrixXd points = 0.1 * Eigen::MatrixXd::Random(400, 2);  // Four blobs, at the corners of a wide rectangle.
  for (int row = 0; row < 400; ++row) points.row(row) += Eigen::RowVector2d(row < 200 ? 0 : 3, row % 2);

  ASSIGN_OR_RETURN(const auto client, akin::client::Client::Connect(address));
  ASSIGN_OR_RETURN(const v1::Dataset dataset, client.datasets().Upload(akin::client::FromMatrix(points)));

  v1::Job job;
  job.set_dataset(dataset.name());
  job.set_clusters(2);
  job.mutable_features()->set_scale(v1::SCALE_NONE);
  ASSIGN_OR_RETURN(job, client.jobs().Run(job));
  ASSIGN_OR_RETURN(const v1::Assignments before, client.results().Assignments(job.result()));

  v1::Campaign campaign;
  campaign.set_dataset(dataset.name());
  campaign.set_budget(25);
  ASSIGN_OR_RETURN(campaign, client.campaigns().Create(campaign));
  const akin::client::Annotator me = client.campaigns().Join(campaign.name(), "quickstart");
  while (true) {
    ASSIGN_OR_RETURN(const v1::QuestionBatch batch, me.Next());
    if (batch.questions().empty()) break;
    const v1::Question& question = batch.questions(0);
    const bool same = question.left().index() % 2 == question.right().index() % 2;  // We mean top and bottom.
    RETURN_IF_ERROR(
        me.Submit({akin::client::MakeAnswer(question, same ? v1::VERDICT_SAME : v1::VERDICT_DIFFERENT)}).status());
  }
  ASSIGN_OR_RETURN(const v1::Result result, client.campaigns().Clustering(campaign.name()));
  ASSIGN_OR_RETURN(const v1::Assignments after, client.results().Assignments(result.name()));
  for (const v1::Assignments& rows : {before, after}) {
    std::cout << (rows.clusters(0) == rows.clusters(1) ? "left and right" : "top and bottom") << '\n';
  }
  return absl::OkStatus();
}

int main(int argc, char** argv) {
  const absl::Status status = Run(argc > 1 ? argv[1] : "127.0.0.1:7450");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
