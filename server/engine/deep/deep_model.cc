#include "server/engine/deep/deep_model.h"

#include <fmt/core.h>

#include <limits>
#include <numeric>
#include <vector>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/deep/terms.h"
#include "server/engine/kmeans/center_model.h"

namespace akin {

std::shared_ptr<const DeepModel> DeepModel::Load(const Parameters& saved) {
  const auto& values = saved.scalars;
  return std::make_shared<DeepModel>(InputMap::Load(saved.parts.at(0)), Autoencoder::Load(saved.parts.at(1)),
                                     saved.matrices.at("centers").cast<float>(),
                                     LossWeights{values.at("reconstruction"), values.at("locality"),
                                                 values.at("repulsion"), values.at("sparsity"), values.at("lambda")});
}

Parameters DeepModel::Save() const {
  return {.kind = std::string(kDeepModelKind),
          .scalars = {{"reconstruction", weights_.reconstruction},
                      {"locality", weights_.locality},
                      {"repulsion", weights_.repulsion},
                      {"sparsity", weights_.sparsity},
                      {"lambda", weights_.lambda}},
          .matrices = {{"centers", centers_.cast<double>()}},
          .parts = {inputs_.Save(), network_.Save()}};
}

absl::Status DeepModel::EncodeBlocks(const Points& points, Run& run, BlockVisitor visit) const {
  if (points.columns() != inputs_.point_columns()) {
    return absl::InvalidArgumentError(
        fmt::format("The rows have {} columns, but the network takes {}.", points.columns(), inputs_.point_columns()));
  }
  if (points.rows() == 0) return absl::OkStatus();
  const auto encode = [&](RowRange range) -> absl::Status {
    std::vector<RowIndex> rows(range.count);
    std::iota(rows.begin(), rows.end(), range.first);
    ASSIGN_OR_RETURN(const FloatMatrix inputs, inputs_.Apply(points, rows, run));
    return visit(rows, network_.Encode(inputs));
  };
  return ReduceBlocks(points.rows(), encode, [](absl::Status& left, const absl::Status& right) { left.Update(right); });
}

absl::StatusOr<Assignments> DeepModel::Place(const Points& points, Run& run) const {
  Assignments placed{Labels(points.rows()), std::vector<float>(points.rows())};
  const std::shared_ptr<const Model> nearest = MakeCenterModel(centers_.cast<double>());
  Run quiet = run.Quiet();
  RETURN_IF_ERROR(
      EncodeBlocks(points, run, [&](std::span<const RowIndex> rows, const FloatMatrix& codes) -> absl::Status {
        ASSIGN_OR_RETURN(const Assignments block, nearest->Place(DensePoints<float>(codes), quiet));
        std::ranges::copy(block.labels, placed.labels.begin() + rows.front());
        std::ranges::copy(block.confidence, placed.confidence.begin() + rows.front());
        return absl::OkStatus();
      }));
  return placed;
}

absl::StatusOr<FloatMatrix> DeepModel::Encode(const Points& points, Run& run) const {
  FloatMatrix all(points.rows(), code_size());
  RETURN_IF_ERROR(EncodeBlocks(points, run, [&](std::span<const RowIndex> rows, const FloatMatrix& codes) {
    all.middleRows(rows.front(), codes.rows()) = codes;
    return absl::OkStatus();
  }));
  return all;
}

absl::StatusOr<Codes> DeepModel::Explain(const Points& points, Run& run) const {
  constexpr double kLargestError = std::numeric_limits<float>::max();
  Codes all{FloatMatrix(points.rows(), code_size()), FloatMatrix(points.rows(), membership_count()),
            FloatMatrix(points.rows(), 1)};
  RETURN_IF_ERROR(
      EncodeBlocks(points, run, [&](std::span<const RowIndex> rows, const FloatMatrix& codes) -> absl::Status {
        ASSIGN_OR_RETURN(const Eigen::VectorXd errors,
                         inputs_.SquaredErrors(points, rows, network_.Decode(codes), run));
        all.values.middleRows(rows.front(), codes.rows()) = codes;
        all.memberships.middleRows(rows.front(), codes.rows()) = FuzzyMemberships(codes, centers_);
        all.errors.middleRows(rows.front(), codes.rows()) = errors.cwiseMin(kLargestError).cast<float>();
        return absl::OkStatus();
      }));
  return all;
}

}  // namespace akin
