#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "akin/v1/campaign.pb.h"
#include "client/connection.h"

namespace akin::client {

v1::Answer MakeAnswer(int64_t left, int64_t right, v1::Verdict verdict);
v1::Answer MakeAnswer(const v1::Question& question, v1::Verdict verdict);

// One person's or program's seat at a campaign.
class Annotator {
 public:
  // Submit, over one stream that reconnects by itself. Not for several threads at once.
  using Stream = std::function<absl::StatusOr<v1::SubmitAnswersResponse>(const std::vector<v1::Answer>&, int)>;

  Annotator(Connection connection, std::string campaign, std::string name)
      : connection_(std::move(connection)), campaign_(std::move(campaign)), name_(std::move(name)) {}

  // Leases up to `count` questions. Asking again returns the same ones, until they are answered.
  absl::StatusOr<v1::QuestionBatch> Next(int count = 1) const;
  // Records the answers durably and, in the same round trip, leases `next_count` questions.
  absl::StatusOr<v1::SubmitAnswersResponse> Submit(const std::vector<v1::Answer>& answers, int next_count = 0) const;
  // Retracts their last answer that stands. Its question comes next.
  absl::StatusOr<v1::Constraint> Undo() const;
  // Gives back the questions that they hold, for others to have at once.
  absl::Status Leave() const;
  Stream OpenStream() const;

 private:
  v1::SubmitAnswersRequest MakeRequest(const std::vector<v1::Answer>& answers, int next_count) const;

  Connection connection_;
  std::string campaign_;
  std::string name_;
};

// Question loops on a dataset, named "campaigns/ID". An empty request id is generated.
class Campaigns {
 public:
  explicit Campaigns(Connection connection) : connection_(std::move(connection)) {}

  absl::StatusOr<v1::Campaign> Create(const v1::Campaign& campaign, const std::string& request_id = "") const;
  absl::StatusOr<v1::Campaign> Get(const std::string& name) const;
  absl::StatusOr<std::vector<v1::Campaign>> List() const;
  // Sets the named fields of the campaign that `values.name()` names.
  absl::StatusOr<v1::Campaign> Update(const v1::Campaign& values, const std::vector<std::string>& fields) const;
  // Without `force`, one that has answers is refused.
  absl::Status Delete(const std::string& name, bool force = false) const;
  // The ways of choosing questions, the default first.
  absl::StatusOr<std::vector<std::string>> Strategies() const;

  Annotator Join(const std::string& name, const std::string& annotator) const { return {connection_, name, annotator}; }

  // The clustering under all answers so far. Results reads it, until eight newer ones have been made.
  absl::StatusOr<v1::Result> Clustering(const std::string& name) const;
  // The same, as a result that stays.
  absl::StatusOr<v1::Result> Snapshot(const std::string& name) const;
  absl::StatusOr<v1::Result> NameCluster(const std::string& name, int cluster, const std::string& display_name) const;
  absl::StatusOr<v1::Result> MergeClusters(v1::MergeClustersRequest request) const;

  // Records known pairs or labelled rows, and returns how many entries the log has gained. An import of more than
  // 3 MiB goes in several parts, each all or nothing; repeating it under the same request id completes it.
  absl::StatusOr<int64_t> Import(v1::ImportConstraintsRequest request) const;
  // Replaces or retracts an entry of the log, and returns the new entry.
  absl::StatusOr<v1::Constraint> Change(v1::ChangeConstraintRequest request) const;

  // The whole log, oldest first.
  absl::StatusOr<std::vector<v1::Constraint>> Constraints(const std::string& name) const;
  // The log as the bytes of a file.
  absl::StatusOr<std::string> ExportConstraints(const v1::ExportConstraintsRequest& request) const;
  absl::StatusOr<std::vector<v1::Conflict>> Conflicts(const std::string& name) const;
  absl::StatusOr<std::vector<v1::Neighborhood>> Neighborhoods(const std::string& name) const;
  absl::StatusOr<std::vector<v1::Annotator>> Annotators(const std::string& name) const;

 private:
  Connection connection_;
};

}  // namespace akin::client
