#include "server/engine/kmeans/center_model.h"

#include <fmt/format.h>

#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/sparse_rows.h"

namespace akin {
namespace {

class CenterModel final : public Model {
 public:
  explicit CenterModel(Matrix centers) : centers_(std::move(centers)) {}

  absl::StatusOr<Assignments> Place(const Points& points, Run& run) const override {
    if (points.columns() != centers_.cols()) {
      return absl::InvalidArgumentError(
          fmt::format("The rows have {} columns, but the centers have {}.", points.columns(), centers_.cols()));
    }
    Assignments assignments{Labels(points.rows()), std::vector<float>(points.rows())};
    ForEachBlock(points.rows(), [&](RowRange block) {
      if (run.stopped()) return;
      ForEachPart(block, kPartRows, [&](RowRange part) { PlacePart(points, part, assignments); });
    });
    RETURN_IF_ERROR(run.Check());
    return assignments;
  }

  Parameters Save() const override {
    return {.kind = std::string(kCenterModelKind), .matrices = {{"centers", centers_}}};
  }

 private:
  static constexpr RowIndex kPartRows = 256;

  void PlacePart(const Points& points, RowRange part, Assignments& assignments) const {
    std::int32_t labels[kPartRows];
    double distance[kPartRows];
    double second[kPartRows];
    const NearestOutput<double> nearest{labels, distance, second};
    Matrix scratch;
    if (points.sparse()) {
      std::call_once(sparse_once_, [&] { sparse_.emplace(centers_); });
      SparseRows rows;
      sparse_->Distances(points.ReadSparse(part, rows), scratch);
      PickNearest(scratch, nearest);
    } else if (part.count < kTileRows) {  // Too few rows to fill the lanes, so the centers do.
      std::call_once(tiles_once_, [&] { tiles_ = Tiles<double>(centers_); });
      Matrix distances(part.count, centers_.rows());
      SquaredDistances(points.Read(part, scratch), tiles_.view(), distances);
      PickNearest(distances, nearest);
    } else {
      FindNearest(Tiles<double>(points.Read(part, scratch)).view(), centers_, nearest);
    }
    for (RowIndex i = 0; i < part.count; ++i) {
      assignments.labels[part.first + i] = labels[i];
      assignments.confidence[part.first + i] = CenterConfidence(distance[i], second[i]);
    }
  }

  Matrix centers_;
  // Other layouts of the centers, made on first use.
  mutable std::once_flag tiles_once_;
  mutable Tiles<double> tiles_;
  mutable std::once_flag sparse_once_;
  mutable std::optional<SparseCenters> sparse_;
};

}  // namespace

std::shared_ptr<const Model> MakeCenterModel(Matrix centers) {
  return std::make_shared<CenterModel>(std::move(centers));
}

std::shared_ptr<const Model> LoadCenterModel(const Parameters& parameters) {
  return MakeCenterModel(parameters.matrices.at("centers"));
}

}  // namespace akin
