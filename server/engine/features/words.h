#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>

#include "server/engine/features/feature_options.h"
#include "server/engine/features/vocabulary.h"

namespace akin {

// Calls `body` with each word of UTF-8 `text`, case-folded and in NFKC form. A word is a run of two or more letters,
// digits and marks. Scripts that are written without spaces are split by ICU's dictionaries, and there one ideograph
// is a word.
void ForEachWord(std::string_view text, absl::FunctionRef<void(std::string_view)> body);

// `text` as ForEachWord would spell it.
std::string FoldCase(std::string_view text);

Vocabulary StopWords(const FeatureOptions& options);

}  // namespace akin
