#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "akin/v1/dataset.pb.h"
#include "server/datasets/read_cells.h"

namespace akin {

// How the columns of new rows fit those of a dataset: by name, or else by their order and number.
class SchemaMatch {
 public:
  enum class Purpose : std::uint8_t {
    kAppend,   // Every column of the sources needs a place.
    kPredict,  // Only features, the id and the label are read.
  };

  // `dataset` must outlive the match.
  static absl::StatusOr<SchemaMatch> Of(const v1::Dataset& dataset, std::span<const RecordSource* const> sources,
                                        Purpose purpose);

  std::span<const Binding> bindings(size_t source) const { return bindings_[source]; }
  CellRules RulesFor(const RecordSource& source) const;

  // The missing values of each of the dataset's columns, given the counts of each source.
  std::vector<std::int64_t> MissingCounts(std::span<const CellCounts> counts) const;

  SchemaMatch(SchemaMatch&&) = default;

 private:
  SchemaMatch(const v1::Dataset& dataset, Purpose purpose) : dataset_(dataset), purpose_(purpose) {}

  void Keep(std::vector<Binding> bindings, const v1::FileOptions& options);
  absl::Status CheckComplete(const RecordSource& source) const;

  const v1::Dataset& dataset_;
  Purpose purpose_;
  std::vector<std::vector<Binding>> bindings_;
  std::deque<v1::Column> reread_;  // Columns whose decimal mark or date order an option changes.
};

// Such as "2 empty rows left out".
std::string EmptyRowsLeftOut(const CellCounts& counts);

absl::Status CheckJoinedRows(const RecordSource& first, const CellCounts& first_counts, const RecordSource& other,
                             const CellCounts& other_counts);

}  // namespace akin
