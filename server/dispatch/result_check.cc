#include "server/dispatch/result_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "proto/status/macros.h"
#include "server/dispatch/result_trial.h"
#include "server/engine/kmeans/center_model.h"
#include "server/results/stored.pb.h"

namespace akin {
namespace {

constexpr std::int64_t kAssignmentBytes = sizeof(std::int32_t) + sizeof(float);

absl::Status Require(bool holds, const char* otherwise) {
  return holds ? absl::OkStatus() : absl::InvalidArgumentError(otherwise);
}

bool AreRows(const google::protobuf::RepeatedField<std::int64_t>& rows, RowIndex count) {
  return std::ranges::all_of(rows, [&](RowIndex row) { return row >= 0 && row < count; });
}

absl::Status CheckClusters(const stored::ResultDetails& details, std::span<const std::int32_t> labels) {
  constexpr int kMaxId = 1 << 20;
  std::vector<RowIndex> sizes;
  for (const v1::Cluster& cluster : details.clusters()) {
    RETURN_IF_ERROR(Require(cluster.id() >= std::ssize(sizes) && cluster.id() < kMaxId, "Its ids do not ascend."));
    RETURN_IF_ERROR(Require(AreRows(cluster.typical_rows(), std::ssize(labels)), "A typical row does not exist."));
    RETURN_IF_ERROR(Require(cluster.center_size() == details.center_columns_size(), "A center has the wrong width."));
    sizes.resize(cluster.id());
    sizes.push_back(cluster.size());
  }
  std::vector<RowIndex> counted(sizes.size());
  for (const std::int32_t label : labels) {
    if (label < 0 || label >= std::ssize(sizes)) return absl::InvalidArgumentError("A row's cluster does not exist.");
    ++counted[label];
  }
  return Require(counted == sizes, "Its clusters' sizes are not those of its assignments.");
}

bool HasWholeMatrices(const stored::Parameters& parameters) {
  const auto whole = [](const auto& named) {
    const stored::Parameters::Matrix& matrix = named.second;
    constexpr std::int64_t kMost = std::numeric_limits<int>::max();
    return std::min(matrix.rows(), matrix.columns()) >= 0 && std::max(matrix.rows(), matrix.columns()) <= kMost &&
           matrix.rows() * matrix.columns() == matrix.values_size();
  };
  return std::ranges::all_of(parameters.matrices(), whole) && std::ranges::all_of(parameters.parts(), HasWholeMatrices);
}

// A derived result counts on each model having as many centers as its step has clusters.
absl::Status CheckSweep(const v1::Result& summary, const stored::ResultDetails& details) {
  for (int step = 0; step < std::min(summary.sweep_size(), details.sweep_models_size()); ++step) {
    const stored::Parameters& model = details.sweep_models(step);
    const auto centers = model.matrices().find("centers");
    const bool fits = model.kind() == kCenterModelKind && centers != model.matrices().end() &&
                      !centers->second.values().empty() && centers->second.rows() == summary.sweep(step).clusters();
    RETURN_IF_ERROR(Require(fits && HasWholeMatrices(model), "A model of its sweep has the wrong shape."));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckResultSize(RowIndex rows, std::int64_t file_bytes) {
  const std::int64_t least = rows * kAssignmentBytes;
  if (file_bytes >= least && file_bytes - least <= std::numeric_limits<int>::max()) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("A result of {} rows cannot have {} bytes.", rows, file_bytes));
}

absl::Status CheckResult(const StoredTable& table, const v1::Result& summary, std::string_view file) {
  RETURN_IF_ERROR(CheckResultSize(table.rows(), std::ssize(file)));
  const std::string_view serialized = file.substr(table.rows() * kAssignmentBytes);
  stored::ResultDetails details;
  RETURN_IF_ERROR(Require(details.ParseFromArray(serialized.data(), static_cast<int>(serialized.size())),
                          "Its details cannot be read."));
  RETURN_IF_ERROR(CheckClusters(details, std::span(reinterpret_cast<const std::int32_t*>(file.data()), table.rows())));
  RETURN_IF_ERROR(Require(summary.cluster_count() == details.clusters_size(), "It miscounts its clusters."));
  RETURN_IF_ERROR(Require(
      details.silhouettes_size() == details.silhouette_rows_size() && AreRows(details.silhouette_rows(), table.rows()),
      "Its silhouettes do not match its rows."));
  RETURN_IF_ERROR(Require(HasWholeMatrices(details.features()) && HasWholeMatrices(details.model()),
                          "A matrix of its model has the wrong number of values."));
  RETURN_IF_ERROR(CheckSweep(summary, details));
  return TryResult(table, summary, serialized);
}

}  // namespace akin
