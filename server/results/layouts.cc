#include "server/results/layouts.h"

#include <algorithm>
#include <utility>

#include "server/engine/core/random.h"
#include "server/engine/graph/point_layout.h"

namespace akin {
namespace {

constexpr RowIndex kPositionsInMessage = 65'536;

std::vector<RowIndex> DrawnRows(RowIndex rows, const v1::StreamLayoutRequest& request) {
  return Random(request.seed()).Sample(rows, request.max_rows() > 0 ? request.max_rows() : rows);
}

absl::StatusOr<FloatMatrix> LayOut(const Featurized& data, const v1::StreamLayoutRequest& request, Run& run) {
  const Points& points = *data.points;
  const GraphOptions graph{.neighbors = 14, .cosine = data.features->cosine(), .seed = request.seed()};
  ASSIGN_OR_RETURN(const PointLayout layout, PointLayout::Fit(points, graph, run));
  const std::vector<RowIndex> rows = DrawnRows(points.rows(), request);
  FloatMatrix positions(std::ssize(rows), 2);
  for (RowIndex first = 0; first < positions.rows(); first += kPositionsInMessage) {
    const RowIndex count = std::min(kPositionsInMessage, positions.rows() - first);
    ASSIGN_OR_RETURN(positions.middleRows(first, count),
                     layout.Locate(points, std::span(rows).subspan(first, count), run));
  }
  return positions;
}

// `positions` may be null, and `labels` empty.
absl::Status SendLayout(std::span<const RowIndex> rows, const FloatMatrix* positions,
                        std::span<const std::int32_t> labels, Sender<v1::Layout> send) {
  v1::Layout message;
  for (RowIndex i = 0; i < std::ssize(rows); ++i) {
    if (positions != nullptr) {
      message.add_rows(rows[i]);
      message.add_x((*positions)(i, 0));
      message.add_y((*positions)(i, 1));
    }
    if (!labels.empty()) message.add_clusters(labels[rows[i]]);
    if ((i + 1) % kPositionsInMessage == 0 || i + 1 == std::ssize(rows)) {
      RETURN_IF_ERROR(send(std::exchange(message, {})));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Layouts::Stream(const Call& call, const v1::StreamLayoutRequest& request, Sender<v1::Layout> send) {
  if (request.max_rows() < 0) return absl::InvalidArgumentError("max_rows cannot be negative.");
  if (request.source().starts_with("datasets/")) return StreamDataset(call, request, send);
  if (!request.source().starts_with("results/")) {
    return absl::InvalidArgumentError(R"(source must be "datasets/ID", "results/ID" or "campaigns/ID".)");
  }
  if (request.features().ByteSizeLong() > 0) {
    return absl::InvalidArgumentError("A result or a campaign is laid out by its own features. Leave features empty.");
  }
  ASSIGN_OR_RETURN(const auto result, results_.Open(request.source()));
  Positions positions;
  if (!request.clusters_only()) {
    ASSIGN_OR_RETURN(positions, PositionsOf(call, *result, request));
  }
  return SendLayout(DrawnRows(result->table()->rows(), request), positions.get(), result->labels(), send);
}

absl::Status Layouts::StreamDataset(const Call& call, const v1::StreamLayoutRequest& request, Sender<v1::Layout> send) {
  if (request.clusters_only()) {
    return absl::InvalidArgumentError("A dataset has no clusters. Name a result or a campaign.");
  }
  ASSIGN_OR_RETURN(const auto table, datasets_.Open(request.source()));
  RETURN_IF_ERROR(CheckClusterable(datasets_, *table, request.features(), 1));
  const auto lay_out = [&](Run& run) -> absl::StatusOr<FloatMatrix> {
    ASSIGN_OR_RETURN(const Featurized data, results_.Featurize(table, request.features(), request.seed(), run));
    return LayOut(data, request, run);
  };
  ASSIGN_OR_RETURN(const FloatMatrix positions, results_.heavy_work().Do(call.AsRun(), lay_out));
  return SendLayout(DrawnRows(table->rows(), request), &positions, {}, send);
}

absl::StatusOr<Layouts::Positions> Layouts::PositionsOf(const Call& call, const StoredResult& result,
                                                        const v1::StreamLayoutRequest& request) {
  constexpr RowIndex kMostRowsToKeep = 100'000;
  const Key key(result.summary().source(), result.summary().dataset_revision(), request.seed(), request.max_rows());
  if (Positions kept = recent_.Find(key)) return kept;
  return results_.heavy_work().Do(call.AsRun(), [&](Run& run) -> absl::StatusOr<Positions> {
    if (Positions kept = recent_.Find(key)) return kept;  // A team opens its pages at the same time.
    ASSIGN_OR_RETURN(const Featurized data, Refeaturize(result, run));
    ASSIGN_OR_RETURN(FloatMatrix laid_out, LayOut(data, request, run));
    Positions positions = std::make_shared<const FloatMatrix>(std::move(laid_out));
    if (positions->rows() <= kMostRowsToKeep) recent_.Keep(key, positions);
    return positions;
  });
}

}  // namespace akin
