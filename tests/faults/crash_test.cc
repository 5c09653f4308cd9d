// Kills the server at random moments under uploads, jobs and answers. AKIN_CRASH_ROUNDS sets how often.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <future>
#include <map>
#include <thread>

#include "storage/connection.h"
#include "tests/server/api/served_test.h"

namespace akin {
namespace {

// The client repeats a call until it is acknowledged, so what is stored has to equal what was acknowledged: no less,
// and nothing twice.
class CrashTest : public ServedTest {
 protected:
  static constexpr int kAnnotators = 3;
  static constexpr int kTableRows = 3000;

  struct Acknowledged {
    std::map<std::string, std::string> last_keys;  // By dataset.
    std::map<std::string, v1::Assignments> results;
    int jobs = 0;
    std::array<std::map<int64_t, v1::Answer>, kAnnotators> answers;  // By entry.
  };

  void Upload(int step) {
    const ScratchDirectory scratch;
    const int first = 100 * step;
    const client::File file{scratch.Write("rows.csv", GroupsCsv(first, 100, 1))};
    client::UploadOptions options;
    if (step % 3 == 1) options.append_to = acknowledged_.last_keys.begin()->first;
    const std::string name = Must(client_.datasets().Upload(file, options)).name();
    acknowledged_.last_keys[name] = fmt::format("r{}", first + 99);
    if (step % 6 == 5) {
      // A repeat finds it gone.
      const absl::Status deleted = client_.datasets().Delete(name);
      if (!absl::IsNotFound(deleted)) Must(deleted);
      acknowledged_.last_keys.erase(name);
    }
  }

  void Cluster(int step) {
    const absl::StatusOr<v1::Job> job = client_.jobs().Run(KMeansJob(dataset_, 2 + (step % 20)));
    ++acknowledged_.jobs;
    if (absl::IsAborted(job.status())) return;  // It was running at two kills.
    acknowledged_.results[Must(job).result()] = Must(client_.results().Assignments(job->result()));
  }

  void Answer(int annotator) {
    const client::Annotator seat = client_.campaigns().Join(campaign_, fmt::format("annotator {}", annotator));
    const v1::QuestionBatch batch = Must(seat.Next());
    for (const v1::Question& question : batch.questions()) {
      const bool same = question.left().index() % kGroups == question.right().index() % kGroups;
      const v1::Answer answer = client::MakeAnswer(question, same ? v1::VERDICT_SAME : v1::VERDICT_DIFFERENT);
      acknowledged_.answers[annotator][Must(seat.Submit({answer})).constraint_ids(0)] = answer;
    }
  }

  // Runs `step` again and again, until the test is done.
  std::future<void> Repeat(std::function<void(int)> step) {
    std::atomic<int>& count = steps_.emplace_back(0);
    return std::async(std::launch::async, [this, &count, step = std::move(step)] {
      try {
        for (; !done_; ++count) {
          step(count);
          std::this_thread::sleep_for(std::chrono::milliseconds(5));
        }
      } catch (...) {
        done_ = true;
        throw;
      }
    });
  }

  void AwaitStepsOfEveryone() {
    for (const std::atomic<int>& count : steps_) {
      for (const int before = count; count == before && !done_;)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  // On a copy, so that it is the server that recovers the real log.
  void ExpectSoundDatabase() {
    const ScratchDirectory copy;
    for (const char* const name : {"akin.db", "akin.db-wal"}) copy_file(server_.data_dir() / name, copy.path() / name);
    const auto sql = Must(Connection::Open(copy.path() / "akin.db"));
    const auto first_column = [](const SqlRow& row) { return row.Bytes(0); };
    EXPECT_THAT(Must(sql->Query("PRAGMA integrity_check", {}, first_column)), testing::ElementsAre("ok"));
    EXPECT_THAT(Must(sql->Query("PRAGMA foreign_key_check", {}, first_column)), testing::IsEmpty());
  }

  void ExpectAllThatWasAcknowledged() {
    EXPECT_EQ(Must(client_.datasets().List()).size(), acknowledged_.last_keys.size() + 1);
    for (const auto& [name, key] : acknowledged_.last_keys) {
      const v1::Dataset dataset = Must(client_.datasets().Get(name));
      EXPECT_EQ(dataset.row_count(), 100 * dataset.revision());
      EXPECT_THAT(Must(client_.datasets().Rows(name, {dataset.row_count() - 1})).at(0).DebugString(),
                  testing::HasSubstr(key));
    }
    EXPECT_EQ(Must(client_.jobs().List()).size(), acknowledged_.jobs);
    for (const auto& [name, assignments] : acknowledged_.results) {
      EXPECT_TRUE(std::ranges::equal(Must(client_.results().Assignments(name)).clusters(), assignments.clusters()));
    }
    std::map<int64_t, std::string> given;
    for (const auto& answers : acknowledged_.answers) {
      for (const auto& [id, answer] : answers) given[id] = answer.DebugString();
    }
    std::map<int64_t, std::string> stored;
    for (const v1::Constraint& entry : Must(client_.campaigns().Constraints(campaign_))) {
      stored[entry.id()] = client::MakeAnswer(entry.left(), entry.right(), entry.verdict()).DebugString();
    }
    EXPECT_EQ(stored, given);
    EXPECT_FALSE(given.empty());
    fmt::print("{} datasets, {} jobs and {} answers\n", acknowledged_.last_keys.size(), acknowledged_.jobs,
               given.size());
  }

  std::string dataset_ = UploadGroups(2, kTableRows);
  std::string campaign_;
  Acknowledged acknowledged_;
  std::deque<std::atomic<int>> steps_;
  std::atomic<bool> done_ = false;
};

TEST_F(CrashTest, NothingAcknowledgedIsLostOrStoredTwice) {
  const char* const asked = std::getenv("AKIN_CRASH_ROUNDS");
  const int rounds = asked == nullptr ? 5 : std::stoi(asked);
  v1::Campaign campaign;
  campaign.set_dataset(dataset_);
  campaign_ = Must(client_.campaigns().Create(campaign)).name();
  std::vector<std::future<void>> callers;
  callers.push_back(Repeat([&](int step) { Upload(step); }));
  callers.push_back(Repeat([&](int step) { Cluster(step); }));
  for (int annotator = 0; annotator < kAnnotators; ++annotator) {
    callers.push_back(Repeat([this, annotator](int) { Answer(annotator); }));
  }

  std::mt19937 random(rounds);
  for (int round = 0; round < rounds && !done_; ++round) {
    // Some kills come while the server is still picking up its work.
    if (round % 4 != 3) AwaitStepsOfEveryone();
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 100'000));
    server_.Kill();
    ExpectSoundDatabase();
    server_.Restart();
  }
  done_ = true;
  for (std::future<void>& caller : callers) caller.get();
  server_.Restart();
  ExpectAllThatWasAcknowledged();
}

}  // namespace
}  // namespace akin
