// Mixed load on a real server from 100 clients with a token, half over gRPC and half over HTTP. Prints the server's
// memory as it goes, and every kind of error. Usage: load_benchmark [SECONDS]

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>
#include <httplib.h>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "client/client.h"
#include "tests/benchmarks/service/process_memory.h"
#include "tests/support/server_process.h"
#include "tests/support/status.h"

namespace akin {
namespace {

constexpr int kClients = 100;
constexpr int kCampaigns = 4;
constexpr int kGroups = 5;

// Row r is in group r % kGroups.
std::string GroupsCsv(int rows, std::mt19937& random) {
  std::normal_distribution<double> noise;
  std::string csv = "x,y,z\n";
  for (int row = 0; row < rows; ++row) {
    csv += fmt::format("{:.3f},{:.3f},{:.3f}\n", (4 * (row % kGroups)) + noise(random), noise(random), noise(random));
  }
  return csv;
}

v1::Answer TrueAnswer(const v1::Question& question) {
  const bool same = question.left().index() % kGroups == question.right().index() % kGroups;
  return client::MakeAnswer(question, same ? v1::VERDICT_SAME : v1::VERDICT_DIFFERENT);
}

v1::Job JobOn(const std::string& dataset) {
  v1::Job job;
  job.set_dataset(dataset);
  job.set_clusters(kGroups);
  return job;
}

// What a client does. An error throws.
class Caller {
 public:
  virtual ~Caller() = default;

  virtual void Answer(const std::string& campaign, const std::string& annotator) = 0;
  virtual void Predict(const std::string& result, const std::string& csv) = 0;
  virtual void ReadClustering(const std::string& campaign) = 0;
  // Uploads, runs a job, exports its result, and deletes it all.
  virtual void Cluster(const std::string& csv) = 0;
};

class GrpcCaller final : public Caller {
 public:
  explicit GrpcCaller(client::Client client) : client_(std::move(client)) {}

  void Answer(const std::string& campaign, const std::string& annotator) override {
    const client::Annotator seat = client_.campaigns().Join(campaign, annotator);
    const v1::QuestionBatch batch = Must(seat.Next());
    for (const v1::Question& question : batch.questions()) Must(seat.OpenStream()({TrueAnswer(question)}, 0));
  }
  void Predict(const std::string& result, const std::string& csv) override {
    Must(client_.results().Predict(result, client::File{scratch_.Write("rows.csv", csv)}));
  }
  void ReadClustering(const std::string& campaign) override { Must(client_.campaigns().Clustering(campaign)); }
  void Cluster(const std::string& csv) override {
    const std::string dataset = Must(client_.datasets().Upload(client::File{scratch_.Write("rows.csv", csv)})).name();
    v1::ExportResultRequest request;
    request.set_name(Must(client_.jobs().Run(JobOn(dataset))).result());
    Must(client_.results().Export(request, [](std::string_view) { return absl::OkStatus(); }));
    Must(client_.datasets().Delete(dataset, true));
  }

 private:
  client::Client client_;
  ScratchDirectory scratch_;
};

class HttpCaller final : public Caller {
 public:
  HttpCaller(const std::string& url, const std::string& token) : http_(url) {
    http_.set_bearer_token_auth(token);
    http_.set_keep_alive(true);
    http_.set_tcp_nodelay(true);
    http_.set_read_timeout(std::chrono::minutes(2));
  }

  void Answer(const std::string& campaign, const std::string& annotator) override {
    v1::SubmitAnswersRequest request;
    request.set_annotator(annotator);
    const auto batch = Parse<v1::QuestionBatch>(Post(campaign + "/questions:next", request));
    for (const v1::Question& question : batch.questions()) *request.add_answers() = TrueAnswer(question);
    Post(campaign + "/answers", request);
  }
  void Predict(const std::string& result, const std::string& csv) override {
    Body(http_.Post("/v1/" + result + ":predictFile", csv, "text/csv"));
  }
  void ReadClustering(const std::string& campaign) override { Body(http_.Get("/v1/" + campaign + "/clustering")); }
  void Cluster(const std::string& csv) override {
    const std::string dataset = Parse<v1::Dataset>(Body(http_.Post("/v1/datasets", csv, "text/csv"))).name();
    const std::string job = "/v1/" + Parse<v1::Job>(Post("jobs", JobOn(dataset))).name();
    Body(http_.Get(job + ":watch"));
    Body(http_.Get("/v1/" + Parse<v1::Job>(Body(http_.Get(job))).result() + ":export"));
    Body(http_.Delete("/v1/" + dataset + "?force=true"));
  }

 private:
  static std::string Body(const httplib::Result& response) {
    if (!response) throw std::runtime_error("HTTP: " + to_string(response.error()));
    if (response->status != 200) throw std::runtime_error(response->body);
    return response->body;
  }

  template <typename Message>
  static Message Parse(const std::string& json) {
    Message message;
    if (!google::protobuf::util::JsonStringToMessage(json, &message).ok()) throw std::runtime_error(json);
    return message;
  }

  std::string Post(const std::string& path, const google::protobuf::Message& message) {
    std::string json;
    if (!google::protobuf::util::MessageToJsonString(message, &json).ok()) throw std::runtime_error(path);
    return Body(http_.Post("/v1/" + path, json, "application/json"));
  }

  httplib::Client http_;
};

class Load {
 public:
  Load() {
    const client::Client owner = Must(client::Client::Connect(server_.socket_address()));
    v1::Token token;
    token.set_role(v1::Token::ROLE_SERVICE);
    token_ = Must(owner.tokens().Create(token)).secret();
    std::mt19937 random(0);
    const ScratchDirectory scratch;
    v1::Campaign campaign;
    campaign.set_dataset(
        Must(owner.datasets().Upload(client::File{scratch.Write("rows.csv", GroupsCsv(20'000, random))})).name());
    result_ = Must(owner.jobs().Run(JobOn(campaign.dataset()))).result();
    for (std::string& name : campaigns_) name = Must(owner.campaigns().Create(campaign)).name();
  }

  // Returns whether there was no error.
  bool Run(int seconds) {
    constexpr int kReports = 10;
    std::vector<std::jthread> clients;
    clients.reserve(kClients);
    for (int number = 0; number < kClients; ++number) clients.emplace_back(std::bind_front(&Load::Work, this), number);
    for (int report = 1; report <= kReports; ++report) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1000 * seconds / kReports));
      fmt::print("{:4} s: {} tasks done, server holds {} MiB apart from mapped files\n", seconds * report / kReports,
                 tasks_.load(), ProcessMemory(server_.pid(), "RssAnon:") >> 20);
    }
    clients.clear();
    for (const auto& [message, count] : errors_) fmt::print("{} x {}\n", count, message);
    fmt::print("{} kinds of error\n", errors_.size());
    return errors_.empty();
  }

 private:
  std::unique_ptr<Caller> Connect(int number) const {
    if (number % 2 == 0) return std::make_unique<HttpCaller>(server_.http_url(), token_);
    // With no retries, every failure shows.
    return std::make_unique<GrpcCaller>(
        Must(client::Client::Connect(server_.address(), {.retry_window = absl::ZeroDuration(), .token = token_})));
  }

  void Work(const std::stop_token& stop, int number) {
    const std::unique_ptr<Caller> caller = Connect(number);
    const std::string& campaign = campaigns_[number / 2 % kCampaigns];
    std::mt19937 random(number);
    for (; !stop.stop_requested(); ++tasks_) {
      std::this_thread::sleep_for(std::chrono::milliseconds(random() % 3000));
      try {
        if (const auto percent = random() % 100; percent < 30) {
          caller->Answer(campaign, fmt::format("annotator {}", number));
        } else if (percent < 96) {
          caller->Predict(result_, GroupsCsv(50, random));
        } else if (percent < 97) {
          caller->ReadClustering(campaign);
        } else {
          caller->Cluster(GroupsCsv(500, random));
        }
      } catch (const std::exception& error) {
        const std::lock_guard lock(mutex_);
        ++errors_[error.what()];
      }
    }
  }

  ServerProcess server_{{"--require-tokens", "--http-listen", "127.0.0.1:0", "--log-level", "warning"}};
  std::string token_;
  std::string result_;
  std::array<std::string, kCampaigns> campaigns_;
  std::atomic<int> tasks_ = 0;
  std::mutex mutex_;
  std::map<std::string, int> errors_;
};

}  // namespace
}  // namespace akin

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return akin::Load().Run(argc > 1 ? std::stoi(argv[1]) : 600) ? 0 : 1;
}
