#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "akin/v1/result.pb.h"
#include "server/engine/core/clustering.h"
#include "server/engine/metrics/compactness.h"
#include "server/engine/metrics/number_sums.h"
#include "server/results/featurized.h"
#include "storage/files.h"
#include "storage/result_store.h"

namespace akin {

// What a method or a campaign has found.
struct Findings {
  Clustering clustering;
  // Only what the method alone can say: notes, sweep and constraints. The rest is filled in.
  v1::Result report;
  // One for each step of the sweep.
  std::vector<std::shared_ptr<const Model>> sweep_models;
  std::map<int, std::string> cluster_names;
  // One for each feature, if the method learns a projection or weights.
  std::vector<v1::FeatureWeight> feature_weights;
  // The passes over all rows, if ranks have made them already. The sums are of the TellingColumns.
  std::optional<Compactness> compactness;
  std::optional<NumberSums> number_sums;
};

// The columns that clusters are described by.
std::vector<int> TellingColumns(const StoredTable& table);

// A result whose file is on disk, and whose row is not yet. Unless it is kept, the file goes with the object.
class ResultDraft {
 public:
  // Measures and describes the clusters, and writes the file. An objective of 0 becomes the sum of squares.
  static absl::StatusOr<std::unique_ptr<ResultDraft>> Make(const FileStore& files, const Featurized& data,
                                                           const Findings& findings, Run& run);

  ResultDraft(const FileStore& files, std::string file, v1::Result result)
      : files_(files), file_(std::move(file)), result_(std::move(result)) {}
  ResultDraft(const ResultDraft&) = delete;
  ResultDraft& operator=(const ResultDraft&) = delete;
  ~ResultDraft();

  // Returns the result's id. If a result has this `key` already, returns that one's id and stores nothing.
  absl::StatusOr<std::int64_t> Insert(Connection& sql, result_store::Parents parents, std::string_view key = "");
  // Call it once the transaction of Insert has committed.
  void Keep() { kept_ = inserted_; }

  const std::string& file() const { return file_; }
  const v1::Result& summary() const { return result_; }

 private:
  const FileStore& files_;
  const std::string file_;
  const v1::Result result_;
  bool inserted_ = false;
  bool kept_ = false;
};

}  // namespace akin
