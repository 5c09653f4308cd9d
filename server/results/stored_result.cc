#include "server/results/stored_result.h"

#include <algorithm>
#include <limits>

#include "server/common/messages.h"
#include "server/common/names.h"
#include "server/results/codes.h"
#include "server/results/stored_parameters.h"

namespace akin {

absl::StatusOr<v1::Result> ResultOf(const result_store::Record& record) {
  ASSIGN_OR_RETURN(v1::Result result, ParseStored<v1::Result>(record.message));
  result.set_name(kResults.Name(record.id));
  return result;
}

absl::StatusOr<std::shared_ptr<const StoredResult>> StoredResult::Open(const FileStore& files, Tables& datasets,
                                                                       const result_store::Record& record) {
  auto result = std::make_shared<StoredResult>();
  result->id_ = record.id;
  result->parents_ = record.parents;
  ASSIGN_OR_RETURN(result->summary_, ResultOf(record));
  ASSIGN_OR_RETURN(result->table_, datasets.Open(result->summary_.dataset(), result->summary_.dataset_revision()));
  ASSIGN_OR_RETURN(result->file_, files.Map(record.file));
  const size_t assignment_bytes = result->labels().size_bytes() + result->confidences().size_bytes();
  ASSIGN_OR_RETURN(result->details_, ParseStored<stored::ResultDetails>(result->file_bytes().substr(assignment_bytes)));
  return result;
}

std::span<const std::int32_t> StoredResult::labels() const {
  return {reinterpret_cast<const std::int32_t*>(file_bytes().data()), static_cast<size_t>(summary_.row_count())};
}

std::span<const float> StoredResult::confidences() const {
  return {reinterpret_cast<const float*>(file_bytes().data() + labels().size_bytes()), labels().size()};
}

float StoredResult::SilhouetteOf(RowIndex row) const {
  const auto& rows = details_.silhouette_rows();
  const auto found = std::lower_bound(rows.begin(), rows.end(), row);
  if (found == rows.end() || *found != row) return std::numeric_limits<float>::quiet_NaN();
  return details_.silhouettes(static_cast<int>(found - rows.begin()));
}

const absl::StatusOr<StoredResult::Predictor>& StoredResult::predictor() const {
  const auto load = [&]() -> absl::StatusOr<Predictor> {
    Predictor predictor;
    ASSIGN_OR_RETURN(predictor.features, LoadStoredFeatures(details_.features()));
    ASSIGN_OR_RETURN(predictor.model, LoadModel(details_.model()));
    predictor.coder = CoderOf(predictor.model, summary_, details_);
    return predictor;
  };
  std::call_once(loaded_, [&] { predictor_ = load(); });
  return predictor_;
}

absl::StatusOr<StoredResult::Predictor> StoredResult::coding_predictor() const {
  if (!predictor().ok() || predictor()->coder != nullptr) return predictor();
  return absl::FailedPreconditionError(
      fmt::format("{} was made by {}, which learns no codes. Use deep, or a subspace method such as lda-kmeans.",
                  summary_.name(), summary_.method()));
}

}  // namespace akin
