#pragma once

#include <optional>
#include <string>

#include "akin/v1/features.pb.h"
#include "server/datasets/stored_table.h"

namespace akin {

// Unless `features` names a text model, gives short texts learned word embeddings. Returns a note if it does.
std::optional<std::string> ChooseTextModel(const StoredTable& table, v1::FeatureOptions& features);

}  // namespace akin
