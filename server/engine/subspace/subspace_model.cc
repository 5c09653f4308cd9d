#include "server/engine/subspace/subspace_model.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/coding.h"
#include "server/engine/kmeans/center_model.h"

namespace akin {
namespace {

class SubspaceModel final : public CodingModel {
 public:
  SubspaceModel(Pca projection, std::optional<KernelMap> kernels, std::shared_ptr<const Model> centers)
      : projection_(std::move(projection)), kernels_(std::move(kernels)), centers_(std::move(centers)) {}

  int code_size() const override {
    if (!kernels_) return projection_.components();
    return static_cast<int>(kernels_->basis.size() > 0 ? kernels_->basis.cols() : kernels_->offset.size());
  }

  absl::StatusOr<FloatMatrix> Encode(const Points& points, Run& run) const override {
    if (points.columns() != projection_.axes.rows()) {
      return absl::InvalidArgumentError(fmt::format("The rows have {} columns, but the projection takes {}.",
                                                    points.columns(), projection_.axes.rows()));
    }
    ASSIGN_OR_RETURN(FloatMatrix coordinates, Project(points, projection_, run));
    if (kernels_) return kernels_->Apply(coordinates, run);
    return coordinates;
  }

  absl::StatusOr<Assignments> Place(const Points& points, Run& run) const override {
    ASSIGN_OR_RETURN(FloatMatrix coordinates, Encode(points, run));
    return centers_->Place(DensePoints<float>(std::move(coordinates)), run);
  }

  Parameters Save() const override {
    Parameters saved{.kind = std::string(kSubspaceModelKind), .parts = {projection_.Save(), centers_->Save()}};
    if (kernels_) saved.parts.push_back(kernels_->Save());
    return saved;
  }

 private:
  Pca projection_;
  std::optional<KernelMap> kernels_;
  std::shared_ptr<const Model> centers_;
};

}  // namespace

std::shared_ptr<const Model> MakeSubspaceModel(Pca projection, std::optional<KernelMap> kernels, Matrix centers) {
  return std::make_shared<SubspaceModel>(std::move(projection), std::move(kernels),
                                         MakeCenterModel(std::move(centers)));
}

std::shared_ptr<const Model> LoadSubspaceModel(const Parameters& parameters) {
  std::optional<KernelMap> kernels;
  if (parameters.parts.size() > 2) kernels = KernelMap::Load(parameters.parts[2]);
  return std::make_shared<SubspaceModel>(Pca::Load(parameters.parts.at(0)), std::move(kernels),
                                         LoadCenterModel(parameters.parts.at(1)));
}

}  // namespace akin
