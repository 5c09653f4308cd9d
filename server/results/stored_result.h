#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <mutex>
#include <span>

#include "akin/v1/result.pb.h"
#include "server/datasets/tables.h"
#include "server/engine/core/coding.h"
#include "server/engine/features/features.h"
#include "server/results/stored.pb.h"
#include "storage/files.h"
#include "storage/result_store.h"

namespace akin {

// A result, open for reading. Safe to share between threads.
class StoredResult {
 public:
  // What places new rows.
  struct Predictor {
    std::shared_ptr<const Features> features;
    std::shared_ptr<const Model> model;
    std::shared_ptr<const CodingModel> coder;  // Null unless the method learned codes or a subspace.
  };

  static absl::StatusOr<std::shared_ptr<const StoredResult>> Open(const FileStore& files, Tables& datasets,
                                                                  const result_store::Record& record);

  std::int64_t id() const { return id_; }
  result_store::Parents parents() const { return parents_; }
  const v1::Result& summary() const { return summary_; }
  const stored::ResultDetails& details() const { return details_; }
  std::string_view file_bytes() const { return file_->bytes(); }
  // The rows that were clustered.
  const std::shared_ptr<const StoredTable>& table() const { return table_; }

  std::span<const std::int32_t> labels() const;
  std::span<const float> confidences() const;
  // NaN for a row outside the sample.
  float SilhouetteOf(RowIndex row) const;
  // Loaded on first use.
  const absl::StatusOr<Predictor>& predictor() const;
  // The predictor, or FAILED_PRECONDITION if it has no coder.
  absl::StatusOr<Predictor> coding_predictor() const;

 private:
  std::int64_t id_ = 0;
  result_store::Parents parents_;
  v1::Result summary_;
  stored::ResultDetails details_;
  std::shared_ptr<const MappedFile> file_;
  std::shared_ptr<const StoredTable> table_;
  mutable std::once_flag loaded_;
  mutable absl::StatusOr<Predictor> predictor_;
};

absl::StatusOr<v1::Result> ResultOf(const result_store::Record& record);

}  // namespace akin
