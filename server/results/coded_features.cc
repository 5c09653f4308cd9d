#include "server/results/coded_features.h"

#include <fmt/core.h>

#include <utility>

#include "proto/status/macros.h"
#include "proto/text/code_columns.h"
#include "server/results/stored_parameters.h"

namespace akin {
namespace {

class CodedFeatures final : public Features {
 public:
  CodedFeatures(std::shared_ptr<const Features> first, std::shared_ptr<const CodingModel> coder, std::string source)
      : first_(std::move(first)),
        coder_(std::move(coder)),
        source_(std::move(source)),
        notes_(first_->notes().begin(), first_->notes().end()) {
    for (ColumnNote& note : notes_) {
      if (std::ranges::find(inputs(), note.column, &Column::name) == inputs().end()) continue;
      note.treatment += fmt::format("; then the codes of {}", source_);
    }
  }

  absl::StatusOr<std::shared_ptr<const Points>> Transform(std::shared_ptr<const Table> table, Run& run) const override {
    ASSIGN_OR_RETURN(const std::shared_ptr<const Points> points, first_->Transform(std::move(table), run));
    ASSIGN_OR_RETURN(FloatMatrix codes, coder_->Encode(*points, run));
    return std::make_shared<DensePoints<float>>(std::move(codes));
  }

  Parameters Save() const override {
    return {.kind = std::string(kCodedFeaturesKind),
            .strings = {{"source", {source_}}},
            .parts = {first_->Save(), coder_->Save()}};
  }

  std::span<const Column> inputs() const override { return first_->inputs(); }
  std::span<const ColumnNote> notes() const override { return notes_; }
  int dimensions() const override { return coder_->code_size(); }
  std::vector<std::string> Names() const override { return CodeColumns(dimensions(), 0); }
  bool cosine() const override { return false; }

 private:
  std::shared_ptr<const Features> first_;
  std::shared_ptr<const CodingModel> coder_;
  std::string source_;
  std::vector<ColumnNote> notes_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Features>> CodesAsFeatures(const StoredResult& result) {
  // Saved features nest, and Protobuf reads no more than 100 levels.
  constexpr int kMostStackedCodes = 16;
  int stacked = 1;
  for (const auto* step = &result.details().features(); step->kind() == kCodedFeaturesKind; step = &step->parts(0)) {
    ++stacked;
  }
  if (stacked > kMostStackedCodes) {
    return absl::FailedPreconditionError(
        fmt::format("{} rests on the codes of {} results already. Name an earlier one.", result.summary().name(),
                    kMostStackedCodes));
  }
  ASSIGN_OR_RETURN(const StoredResult::Predictor predictor, result.coding_predictor());
  return std::make_shared<CodedFeatures>(predictor.features, predictor.coder, result.summary().name());
}

absl::StatusOr<std::shared_ptr<const Features>> LoadCodedFeatures(const stored::Parameters& saved) {
  ASSIGN_OR_RETURN(std::shared_ptr<const Features> first, LoadStoredFeatures(saved.parts(0)));
  ASSIGN_OR_RETURN(const std::shared_ptr<const Model> model, LoadModel(saved.parts(1)));
  // Only a CodingModel is ever saved here.
  return std::make_shared<CodedFeatures>(std::move(first), std::static_pointer_cast<const CodingModel>(model),
                                         saved.strings().at("source").values(0));
}

}  // namespace akin
