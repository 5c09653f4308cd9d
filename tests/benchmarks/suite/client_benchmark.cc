// client_benchmark ADDRESS TASK REQUEST [ARGUMENT]: does one task of the suite through the C++ client, with the request
// given as JSON. Prints the seconds that it took, and then the name of what it made or the amount that it read.

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <chrono>
#include <map>

#include "client/client.h"
#include "tests/support/status.h"

namespace akin {
namespace {

struct Task {
  client::Client client;
  std::string json;
  std::string argument;

  template <typename Message>
  Message Request() const {
    Message message;
    if (!google::protobuf::util::JsonStringToMessage(json, &message).ok()) throw std::runtime_error(json);
    return message;
  }
};

std::string Upload(const Task& task) {
  const client::UploadOptions options{.append_to = task.Request<v1::UploadHeader>().append_to()};
  return Must(task.client.datasets().Upload(client::File{task.argument}, options)).name();
}

std::string Cluster(const Task& task) {
  const v1::Job job = Must(task.client.jobs().Run(task.Request<v1::Job>()));
  Must(task.client.results().Get(job.result()));
  Must(task.client.results().Assignments(job.result()));
  return job.result();
}

std::string Export(const Task& task) {
  size_t bytes = 0;
  Must(task.client.results().Export(task.Request<v1::ExportResultRequest>(), [&](std::string_view piece) {
    bytes += piece.size();
    return absl::OkStatus();
  }));
  return std::to_string(bytes);
}

std::string Predict(const Task& task) {
  const std::string result = task.Request<v1::PredictRequest>().result();
  return std::to_string(Must(task.client.results().Predict(result, client::File{task.argument})).clusters_size());
}

std::string Layout(const Task& task) {
  return std::to_string(Must(task.client.results().Layout(task.Request<v1::StreamLayoutRequest>())).x_size());
}

std::string Hubness(const Task& task) {
  return std::to_string(Must(task.client.results().Hubness(task.Request<v1::MeasureHubnessRequest>())).skewness());
}

// Answers until the budget is spent. Row r is in group r % k.
std::string Ask(const Task& task) {
  const v1::Campaign campaign = Must(task.client.campaigns().Create(task.Request<v1::Campaign>()));
  const client::Annotator annotator = task.client.campaigns().Join(campaign.name(), "benchmark");
  const client::Annotator::Stream submit = annotator.OpenStream();
  for (v1::QuestionBatch batch = Must(annotator.Next()); !batch.questions().empty();) {
    const v1::Question& question = batch.questions(0);
    const bool same = (question.left().index() - question.right().index()) % campaign.clusters() == 0;
    batch = Must(submit({client::MakeAnswer(question, same ? v1::VERDICT_SAME : v1::VERDICT_DIFFERENT)}, 1)).next();
  }
  return campaign.name();
}

void Time(const Task& task, const std::string& name) {
  const std::map<std::string, std::string (*)(const Task&)> tasks = {
      {"upload", Upload}, {"cluster", Cluster}, {"export", Export}, {"predict", Predict},
      {"layout", Layout}, {"hubness", Hubness}, {"ask", Ask}};
  const auto start = std::chrono::steady_clock::now();
  const std::string outcome = tasks.at(name)(task);
  fmt::print("{} {}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), outcome);
}

}  // namespace
}  // namespace akin

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  akin::Time({akin::Must(akin::client::Client::Connect(argv[1])), argv[3], argc > 4 ? argv[4] : ""}, argv[2]);
}
