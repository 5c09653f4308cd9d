#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/results/stored_result.h"

// Codes are not stored: a result's model computes them for the rows that are asked for.
namespace akin {

// What gives the codes of a result with this model, or null if it learned none.
std::shared_ptr<const CodingModel> CoderOf(const std::shared_ptr<const Model>& model, const v1::Result& summary,
                                           const stored::ResultDetails& details);

// How many rows' codes to put in one message, beside their ids.
RowIndex CodedRowsInMessage(const CodingModel& coder);

// `predictor` has a coder.
absl::StatusOr<Codes> EncodeRows(const StoredResult::Predictor& predictor, std::shared_ptr<const Table> table,
                                 RowRange rows);

v1::Codes CodesMessage(const Codes& codes);

}  // namespace akin
