#include "server/results/layouts.h"

#include <algorithm>
#include <utility>

#include "server/engine/core/random.h"
#include "server/engine/graph/point_layout.h"

namespace akin {
namespace {

constexpr size_t kPositionsInMessage = 65'536;

std::vector<RowIndex> DrawnRows(RowIndex rows, const v1::StreamLayoutRequest& request) {
  return Random(request.seed()).Sample(rows, request.max_rows() > 0 ? request.max_rows() : rows);
}

absl::Status SendClusters(std::span<const std::int32_t> labels, const v1::StreamLayoutRequest& request,
                          Sender<v1::Layout> send) {
  v1::Layout message;
  for (const RowIndex row : DrawnRows(std::ssize(labels), request)) {
    message.add_clusters(labels[row]);
    if (std::cmp_equal(message.clusters_size(), kPositionsInMessage)) RETURN_IF_ERROR(send(std::exchange(message, {})));
  }
  return message.clusters().empty() ? absl::OkStatus() : send(message);
}

absl::Status SendLayout(const Featurized& data, std::span<const std::int32_t> labels,
                        const v1::StreamLayoutRequest& request, Run& run, Sender<v1::Layout> send) {
  const Points& points = *data.points;
  const GraphOptions graph{.neighbors = 14, .cosine = data.features->cosine(), .seed = request.seed()};
  ASSIGN_OR_RETURN(const PointLayout layout, PointLayout::Fit(points, graph, run));
  const std::vector<RowIndex> rows = DrawnRows(points.rows(), request);
  for (size_t first = 0; first < rows.size(); first += kPositionsInMessage) {
    const auto some = std::span(rows).subspan(first, std::min(kPositionsInMessage, rows.size() - first));
    ASSIGN_OR_RETURN(const FloatMatrix positions, layout.Locate(points, some, run));
    v1::Layout message;
    for (RowIndex i = 0; i < positions.rows(); ++i) {
      message.add_rows(some[i]);
      message.add_x(positions(i, 0));
      message.add_y(positions(i, 1));
      if (!labels.empty()) message.add_clusters(labels[some[i]]);
    }
    RETURN_IF_ERROR(send(message));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status StreamLayout(Datasets& datasets, Results& results, const Call& call,
                          const v1::StreamLayoutRequest& request, Sender<v1::Layout> send) {
  if (request.max_rows() < 0) return absl::InvalidArgumentError("max_rows cannot be negative.");
  Run run = call.AsRun();
  if (request.source().starts_with("datasets/")) {
    if (request.clusters_only())
      return absl::InvalidArgumentError("A dataset has no clusters. Name a result or a campaign.");
    ASSIGN_OR_RETURN(const auto table, datasets.Open(request.source()));
    RETURN_IF_ERROR(CheckClusterable(datasets, *table, request.features(), 1));
    ASSIGN_OR_RETURN(const Featurized data, results.Featurize(table, request.features(), request.seed(), run));
    return SendLayout(data, {}, request, run, send);
  }
  if (!request.source().starts_with("results/")) {
    return absl::InvalidArgumentError(R"(source must be "datasets/ID", "results/ID" or "campaigns/ID".)");
  }
  if (request.features().ByteSizeLong() > 0) {
    return absl::InvalidArgumentError("A result or a campaign is laid out by its own features. Leave features empty.");
  }
  ASSIGN_OR_RETURN(const auto result, results.Open(request.source()));
  if (request.clusters_only()) return SendClusters(result->labels(), request, send);
  ASSIGN_OR_RETURN(const StoredResult::Predictor predictor, result->predictor());
  ASSIGN_OR_RETURN(const Featurized data,
                   Refeaturize(result->table(), result->details().feature_options(), predictor.features, run));
  return SendLayout(data, result->labels(), request, run, send);
}

}  // namespace akin
