#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "akin/v1/layout.pb.h"
#include "akin/v1/result.pb.h"
#include "client/connection.h"
#include "client/input.h"

namespace akin::client {

// Places up to 4 MiB of rows at each call, over one stream that reconnects by itself. Not for several threads at once.
using Predictor = std::function<absl::StatusOr<v1::Assignments>(const v1::Rows& rows)>;

// The clusterings that jobs and campaigns have made, named "results/ID".
class Results {
 public:
  explicit Results(Connection connection) : connection_(std::move(connection)) {}

  // Its clusters' sizes and traits, and its metrics.
  absl::StatusOr<v1::Result> Get(const std::string& name) const;
  absl::StatusOr<std::vector<v1::Result>> List() const;
  absl::Status Delete(const std::string& name) const;
  // The result for another number of clusters in this one's sweep.
  absl::StatusOr<v1::Result> Derive(const std::string& name, int clusters) const;

  // The cluster of every row.
  absl::StatusOr<v1::Assignments> Assignments(const std::string& name, bool silhouettes = false) const;
  // The same with each row's code, and for deep its memberships and reconstruction error.
  absl::StatusOr<v1::Assignments> Codes(const std::string& name) const;
  // Either of those a batch at a time, in order and each row once. An error from `visit` ends it.
  absl::Status ForEachAssignments(v1::StreamAssignmentsRequest request,
                                  const std::function<absl::Status(const v1::Assignments&)>& visit) const;
  // All the clusters, with their centers.
  absl::StatusOr<v1::ListClustersResponse> Clusters(const std::string& name) const;
  // The projection or the weights that the method learned, a feature at a time. Most methods have none.
  absl::StatusOr<std::vector<v1::FeatureWeight>> FeatureWeights(const std::string& name) const;
  // The hubs and outliers of a result's rows, or of a dataset.
  absl::StatusOr<v1::HubnessReport> Hubness(const v1::MeasureHubnessRequest& request) const;
  // Passes `write` the bytes of a file with a line for each row, in order and each once.
  absl::Status Export(const v1::ExportResultRequest& request,
                      const std::function<absl::Status(std::string_view)>& write) const;

  // Two coordinates for each row of a result, a dataset or a campaign.
  absl::StatusOr<v1::Layout> Layout(const v1::StreamLayoutRequest& request) const;

  // Places any number of new rows in the result's clusters, and stores nothing. `codes` adds what Codes does.
  absl::StatusOr<v1::Assignments> Predict(const std::string& name, const Input& input, bool codes = false) const;
  // The same for files that are joined side by side, as in an upload.
  absl::StatusOr<v1::Assignments> Predict(const std::string& name, const std::vector<File>& parts,
                                          bool codes = false) const;
  // For many small predictions, with the least delay.
  Predictor OpenPredictor(const std::string& name) const;

 private:
  absl::StatusOr<v1::Assignments> AllAssignments(v1::StreamAssignmentsRequest request) const;

  Connection connection_;
};

}  // namespace akin::client
