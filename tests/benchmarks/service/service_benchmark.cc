// Times what callers wait for, through the client library and a real server on loopback.
//
//   service_benchmark predict
//   service_benchmark crowd [MEAN_THINKING_SECONDS]
//   service_benchmark team [ROWS]

#include <fmt/core.h>

#include <chrono>
#include <map>
#include <mutex>
#include <thread>

#include "client/client.h"
#include "tests/benchmarks/service/generated_embeddings.h"
#include "tests/benchmarks/service/process_memory.h"
#include "tests/support/server_process.h"
#include "tests/support/status.h"

namespace akin {
namespace {

double SecondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void PrintWaits(std::string_view what, std::vector<double> seconds) {
  std::ranges::sort(seconds);
  fmt::print("{}: {} calls, median {:.2f} ms, p99 {:.2f} ms, worst {:.1f} ms\n", what, seconds.size(),
             1e3 * seconds[seconds.size() / 2], 1e3 * seconds[seconds.size() * 99 / 100], 1e3 * seconds.back());
}

class Benchmark {
 public:
  Benchmark(int64_t rows, int columns, int clusters) : data_(rows, columns, clusters) {
    client::UploadOptions options;
    options.columns.emplace_back().set_name("values");
    options.columns.back().set_type(v1::COLUMN_TYPE_EMBEDDING);
    const double seconds = SecondsOf([&] { dataset_ = Must(client_.datasets().Upload(data_.Batches(), options)); });
    fmt::print("{} x {} in {} clusters: uploaded in {:.1f} s\n", rows, columns, clusters, seconds);
  }

  void Predict() {
    const std::string result = Must(client_.jobs().Run(Job(50, 1))).result();
    const client::Predictor stream = client_.results().OpenPredictor(result);
    std::vector<double> unary;
    std::vector<double> streamed;
    for (int64_t row = 0; row < 10'000; ++row) {
      v1::Rows one;
      data_.Batches(1)(row, one);
      const client::RowBatches input = [&](int64_t first, v1::Rows& batch) {
        return first == 0 ? (batch = one, 1) : 0;
      };
      unary.push_back(SecondsOf([&] { Must(client_.results().Predict(result, input)); }));
      streamed.push_back(SecondsOf([&] { Must(stream(one)); }));
    }
    PrintWaits("Predict", unary);
    PrintWaits("StreamPredict", streamed);
  }

  void Crowd(double thinking_seconds) {
    StartCampaign();
    const std::string job = Must(client_.jobs().Create(Job(500, 1'000'000))).name();
    Annotate(50, 2000, thinking_seconds);
    fmt::print("the job is still running: {}\n", Must(client_.jobs().Get(job)).state() == v1::Job::STATE_RUNNING);
    Must(client_.jobs().Cancel(job));
    Restart();
  }

  void Team() {
    StartCampaign();
    Annotate(6, 10'000, 0.03);
    v1::Assignments labels;
    fmt::print("all rows labelled in {:.1f} s\n", SecondsOf([&] {
                 labels = Must(client_.results().Assignments(Must(client_.campaigns().Clustering(campaign_)).name()));
               }));
    PrintFound(labels);
    const auto peak = static_cast<double>(ProcessMemory(server_.pid(), "VmHWM:"));
    fmt::print("peak memory, mapped rows included: {:.2f}x the data\n", peak / dataset_.size_bytes());
    Restart();
  }

 private:
  v1::Job Job(int clusters, int restarts) const {
    v1::Job job;
    job.set_dataset(dataset_.name());
    job.set_method("kmeans");
    job.set_clusters(clusters);
    (*job.mutable_options())["restarts"] = std::to_string(restarts);
    return job;
  }

  void StartCampaign() {
    v1::Campaign campaign;
    campaign.set_dataset(dataset_.name());
    fmt::print("campaign made in {:.1f} s\n",
               SecondsOf([&] { campaign_ = Must(client_.campaigns().Create(campaign)).name(); }));
  }

  // A wait is the time from giving an answer to having the next question.
  void Annotate(int annotators, int answers, double thinking_seconds) {
    std::mutex mutex;
    std::vector<double> waits;
    const auto work = [&](int number) {
      const client::Annotator annotator = client_.campaigns().Join(campaign_, fmt::format("annotator {}", number));
      std::mt19937 random(number);
      std::exponential_distribution<double> thinking(1 / thinking_seconds);
      std::this_thread::sleep_for(std::chrono::duration<double>(thinking(random)));
      std::vector<v1::Answer> given;
      while (true) {
        v1::QuestionBatch batch;
        const double wait = SecondsOf([&] {
          batch = Must(annotator.Submit(given, 1)).next();
          while (batch.questions().empty() && batch.state() == v1::Campaign::STATE_ACTIVE) {
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
            batch = Must(annotator.Next());
          }
        });
        if (const std::lock_guard lock(mutex); true) {
          waits.push_back(wait);
          acknowledged_ += std::ssize(given);
          if (acknowledged_ >= answers || batch.questions().empty()) return;
        }
        std::this_thread::sleep_for(std::chrono::duration<double>(thinking(random)));
        const v1::Question& question = batch.questions(0);
        const bool same = data_.truth()[question.left().index()] == data_.truth()[question.right().index()];
        given = {client::MakeAnswer(question, same ? v1::VERDICT_SAME : v1::VERDICT_DIFFERENT)};
      }
    };
    std::vector<std::jthread> team;
    team.reserve(annotators);
    for (int number = 0; number < annotators; ++number) team.emplace_back(work, number);
    team.clear();
    PrintWaits(fmt::format("{} annotators", annotators), waits);
  }

  void Restart() {
    server_.Kill();
    const double seconds = SecondsOf([&] {
      server_.Restart();
      Must(client_.campaigns().Join(campaign_, "annotator 0").Next());
    });
    fmt::print("next question {:.1f} s after kill -9; {} answers acknowledged, {} stored\n", seconds, acknowledged_,
               Must(client_.campaigns().Constraints(campaign_)).size());
  }

  // A true cluster is found if some cluster has most of its rows, and is mostly those.
  void PrintFound(const v1::Assignments& labels) const {
    std::map<int, int64_t> true_sizes;
    std::map<int, int64_t> sizes;
    std::map<std::pair<int, int>, int64_t> overlaps;
    for (int row = 0; row < labels.clusters_size(); ++row) {
      ++true_sizes[data_.truth()[row]];
      ++sizes[labels.clusters(row)];
      ++overlaps[{data_.truth()[row], labels.clusters(row)}];
    }
    const auto counts = [&](int64_t size) { return size * 2000 >= labels.clusters_size(); };
    const auto found = std::ranges::count_if(overlaps, [&](const auto& overlap) {
      const auto [truth, cluster] = overlap.first;
      return counts(true_sizes[truth]) && 2 * overlap.second > std::max(true_sizes[truth], sizes[cluster]);
    });
    fmt::print("found {} of the {} clusters with 0.05% of the rows or more, in {} clusters\n", found,
               std::ranges::count_if(true_sizes, [&](const auto& size) { return counts(size.second); }), sizes.size());
  }

  GeneratedEmbeddings data_;
  ServerProcess server_;
  client::Client client_ = Must(client::Client::Connect(server_.address()));
  v1::Dataset dataset_;
  std::string campaign_;
  int64_t acknowledged_ = 0;
};

}  // namespace
}  // namespace akin

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (name == "predict") {
    akin::Benchmark(20'000, 768, 50).Predict();
  } else if (name == "crowd") {
    akin::Benchmark(200'000, 128, 30).Crowd(argc > 2 ? std::stod(argv[2]) : 0.5);
  } else if (name == "team") {
    akin::Benchmark(argc > 2 ? std::stoll(argv[2]) : 2'000'000, 768, 200).Team();
  } else {
    fmt::print(stderr, "Usage: service_benchmark predict | crowd [MEAN_THINKING_SECONDS] | team [ROWS]\n");
    return 2;
  }
}
