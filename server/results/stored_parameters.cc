#include "server/results/stored_parameters.h"

#include <fmt/core.h>

#include "server/engine/constraints/metric_model.h"
#include "server/engine/deep/deep_model.h"
#include "server/engine/graph/neighbor_model.h"
#include "server/engine/hubness/weighted_model.h"
#include "server/engine/kmeans/center_model.h"
#include "server/engine/kmeans/minkowski.h"
#include "server/engine/questions/question_loop.h"
#include "server/engine/subspace/subspace_model.h"
#include "server/results/coded_features.h"

namespace akin {

stored::Parameters ToStored(const Parameters& parameters) {
  stored::Parameters stored;
  stored.set_kind(parameters.kind);
  stored.mutable_scalars()->insert(parameters.scalars.begin(), parameters.scalars.end());
  for (const auto& [name, matrix] : parameters.matrices) {
    stored::Parameters::Matrix& out = (*stored.mutable_matrices())[name];
    out.set_rows(matrix.rows());
    out.set_columns(matrix.cols());
    out.mutable_values()->Add(matrix.data(), matrix.data() + matrix.size());
  }
  for (const auto& [name, strings] : parameters.strings) {
    (*stored.mutable_strings())[name].mutable_values()->Add(strings.begin(), strings.end());
  }
  for (const Parameters& part : parameters.parts) *stored.add_parts() = ToStored(part);
  return stored;
}

Parameters FromStored(const stored::Parameters& stored) {
  Parameters parameters{.kind = stored.kind(), .scalars = {stored.scalars().begin(), stored.scalars().end()}};
  for (const auto& [name, matrix] : stored.matrices()) {
    parameters.matrices[name] = MatrixView(matrix.values().data(), matrix.rows(), matrix.columns());
  }
  for (const auto& [name, strings] : stored.strings()) {
    parameters.strings[name].assign(strings.values().begin(), strings.values().end());
  }
  for (const stored::Parameters& part : stored.parts()) parameters.parts.push_back(FromStored(part));
  return parameters;
}

absl::StatusOr<std::shared_ptr<const Model>> LoadModel(const stored::Parameters& stored) {
  const Parameters parameters = FromStored(stored);
  if (parameters.kind == kCenterModelKind) return LoadCenterModel(parameters);
  if (parameters.kind == kDeepModelKind) return DeepModel::Load(parameters);
  if (parameters.kind == kMetricModelKind) return LoadMetricModel(parameters);
  if (parameters.kind == kMinkowskiModelKind) return LoadMinkowskiModel(parameters);
  if (parameters.kind == kNeighborModelKind) return LoadNeighborModel(parameters);
  if (parameters.kind == kQuestionModelKind) return LoadQuestionModel(parameters);
  if (parameters.kind == kSubspaceModelKind) return LoadSubspaceModel(parameters);
  if (parameters.kind == kWeightedModelKind) return LoadWeightedModel(parameters);
  return absl::FailedPreconditionError(
      fmt::format(R"(This result has a model of the unknown kind "{}". Use a newer Akin.)", parameters.kind));
}

absl::StatusOr<std::shared_ptr<const Features>> LoadStoredFeatures(const stored::Parameters& stored) {
  return stored.kind() == kCodedFeaturesKind ? LoadCodedFeatures(stored) : LoadFeatures(FromStored(stored));
}

}  // namespace akin
