#include "server/engine/hubness/weighted_model.h"

#include <string>
#include <utility>

#include "server/engine/core/product.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/sparse_rows.h"

namespace akin {
namespace {

// Each distance is a polynomial in the row's values, which keeps sparse rows sparse.
class WeightedModel final : public Model {
 public:
  WeightedModel(Matrix centers, Matrix weights)
      : centers_(std::move(centers)),
        weights_(std::move(weights)),
        quadratic_(weights_.transpose()),
        linear_(-2 * weights_.cwiseProduct(centers_).transpose()),
        constant_(weights_.cwiseProduct(centers_.cwiseAbs2()).rowwise().sum()) {}

  absl::StatusOr<Assignments> Place(const Points& points, Run& run) const override {
    return PlaceNearest(points, centers_, run, [&](RowRange part, NearestOutput<double> nearest) {
      Matrix distances = constant_.replicate(part.count, 1);
      points.sparse() ? AddSparseTerms(points, part, distances) : AddDenseTerms(points, part, distances);
      PickNearest(distances.cwiseMax(0), nearest);
    });
  }

  Parameters Save() const override {
    return {.kind = std::string(kWeightedModelKind), .matrices = {{"centers", centers_}, {"weights", weights_}}};
  }

 private:
  void AddDenseTerms(const Points& points, RowRange part, Matrix& distances) const {
    Matrix scratch;
    const MatrixView rows = points.Read(part, scratch);
    AddProduct(rows, linear_, Transposed::kNeither, 1.0, distances);
    AddProduct(Matrix(rows.cwiseAbs2()), quadratic_, Transposed::kNeither, 1.0, distances);
  }

  void AddSparseTerms(const Points& points, RowRange part, Matrix& distances) const {
    SparseRows scratch;
    const SparseView rows = points.ReadSparse(part, scratch);
    for (RowIndex row = 0; row < part.count; ++row) {
      for (std::int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
        const double value = rows.values[entry];
        distances.row(row) += value * (linear_.row(rows.columns[entry]) + value * quadratic_.row(rows.columns[entry]));
      }
    }
  }

  Matrix centers_;
  Matrix weights_;
  Matrix quadratic_;  // Features x clusters, as is the next.
  Matrix linear_;
  Eigen::RowVectorXd constant_;
};

}  // namespace

std::shared_ptr<const Model> MakeWeightedModel(Matrix centers, Matrix weights) {
  return std::make_shared<WeightedModel>(std::move(centers), std::move(weights));
}

std::shared_ptr<const Model> LoadWeightedModel(const Parameters& parameters) {
  return MakeWeightedModel(parameters.matrices.at("centers"), parameters.matrices.at("weights"));
}

}  // namespace akin
