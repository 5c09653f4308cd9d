#include "server/engine/kmeans/center_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/distance.h"
#include "server/engine/core/parallel.h"
#include "server/engine/kmeans/problem.h"
#include "server/engine/kmeans/shards.h"
#include "server/engine/kmeans/sparse_rows.h"

namespace akin {
namespace {

class CenterModel final : public Model {
 public:
  explicit CenterModel(Matrix centers) : centers_(std::move(centers)) {}

  absl::StatusOr<Assignments> Place(const Points& points, Run& run) const override {
    return PlaceNearest(points, centers_, run,
                        [&](RowRange part, NearestOutput<double> out) { Find(points, part, out); });
  }

  Parameters Save() const override {
    return {.kind = std::string(kCenterModelKind), .matrices = {{"centers", centers_}}};
  }

  void Find(const Points& points, RowRange part, NearestOutput<double> nearest) const {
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
  }

 private:
  Matrix centers_;
  // Other layouts of the centers, made on first use.
  mutable std::once_flag tiles_once_;
  mutable Tiles<double> tiles_;
  mutable std::once_flag sparse_once_;
  mutable std::optional<SparseCenters> sparse_;
};

struct BlockFit {
  double objective = 0;
  std::pair<double, RowIndex> farthest;
};

}  // namespace

absl::StatusOr<Assignments> PlaceNearest(const Points& points, const Matrix& centers, const Run& run,
                                         absl::FunctionRef<void(RowRange, NearestOutput<double>)> find) {
  constexpr RowIndex kPartRows = 128;
  if (points.columns() != centers.cols()) {
    return absl::InvalidArgumentError(
        fmt::format("The rows have {} columns, but the centers have {}.", points.columns(), centers.cols()));
  }
  Assignments assignments{Labels(points.rows()), std::vector<float>(points.rows())};
  ForEachBlock(points.rows(), [&](RowRange block) {
    if (run.stopped()) return;
    ForEachPart(block, kPartRows, [&](RowRange part) {
      std::int32_t labels[kPartRows];
      double distance[kPartRows];
      double second[kPartRows];
      find(part, {labels, distance, second});
      for (RowIndex i = 0; i < part.count; ++i) {
        assignments.labels[part.first + i] = labels[i];
        assignments.confidence[part.first + i] = CenterConfidence(distance[i], second[i]);
      }
    });
  });
  RETURN_IF_ERROR(run.Check());
  return assignments;
}

absl::StatusOr<CenterClustering> LabelRows(const Points& points, std::span<const double> weights, Matrix centers,
                                           Run& run) {
  const Shard shard = Shard::Of(points);
  // As in Settle, each round sets a center on a row for good.
  for (RowIndex round = 0; round <= centers.rows(); ++round) {
    const CenterModel model(centers);
    std::vector<BlockFit> blocks(BlockCount(points.rows()));
    const auto find = [&](RowRange part, NearestOutput<double> out) {
      model.Find(points, part, out);
      BlockFit& fit = blocks[part.first / kBlockRows];
      for (RowIndex i = 0; i < part.count; ++i) {
        const double weight = weights.empty() ? 1 : weights[part.first + i];
        fit.objective += weight * out.distance[i];
        if (weight > 0) fit.farthest = std::max(fit.farthest, {out.distance[i], shard.first() + part.first + i});
      }
    };
    Solution solution{.centers = centers, .iterations = 1};
    ASSIGN_OR_RETURN(solution.assignments, PlaceNearest(points, centers, run, find));
    Eigen::ArrayXi used = Eigen::ArrayXi::Zero(centers.rows());
    for (RowIndex row = 0; row < points.rows(); ++row) {
      if (weights.empty() || weights[row] > 0) used[solution.assignments.labels[row]] = 1;
    }
    used = shard.Sum(std::move(used));
    const auto unused = std::find(used.begin(), used.end(), 0);
    if (unused == used.end()) {
      solution.objective = shard.SumBlocks([&](RowRange block) { return blocks[block.first / kBlockRows].objective; });
      return ToClustering(std::move(solution));
    }
    const auto farthest = shard.Fold(std::ranges::max(blocks, {}, &BlockFit::farthest).farthest,
                                     [](auto& left, const auto& right) { left = std::max(left, right); });
    centers.row(unused - used.begin()) = GatherFromShards(points, {&farthest.second, 1});
  }
  return RowsTooAlike(static_cast<int>(centers.rows()));
}

std::shared_ptr<const Model> MakeCenterModel(Matrix centers) {
  return std::make_shared<CenterModel>(std::move(centers));
}

std::shared_ptr<const Model> LoadCenterModel(const Parameters& parameters) {
  return MakeCenterModel(parameters.matrices.at("centers"));
}

}  // namespace akin
