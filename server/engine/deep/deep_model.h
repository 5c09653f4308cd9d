#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "server/engine/core/coding.h"
#include "server/engine/deep/autoencoder.h"
#include "server/engine/deep/input_map.h"

namespace akin {

// Parameters::kind of a saved deep model.
inline constexpr std::string_view kDeepModelKind = "deep";

// Places a row with the center that is nearest to its code, which is where its membership is highest.
class DeepModel final : public CodingModel {
 public:
  DeepModel(InputMap inputs, Autoencoder network, FloatMatrix centers, LossWeights weights)
      : inputs_(std::move(inputs)), network_(std::move(network)), centers_(std::move(centers)), weights_(weights) {}

  static std::shared_ptr<const DeepModel> Load(const Parameters& saved);
  Parameters Save() const override;

  const InputMap& inputs() const { return inputs_; }
  const Autoencoder& network() const { return network_; }
  const FloatMatrix& centers() const { return centers_; }
  // What it was trained with.
  const LossWeights& weights() const { return weights_; }

  int code_size() const override { return network_.code_size(); }
  int membership_count() const override { return static_cast<int>(centers_.rows()); }
  absl::StatusOr<Assignments> Place(const Points& points, Run& run) const override;
  absl::StatusOr<FloatMatrix> Encode(const Points& points, Run& run) const override;
  absl::StatusOr<Codes> Explain(const Points& points, Run& run) const override;

 private:
  // Calls `visit` with the row numbers and the codes of each block, in any order and on any thread.
  using BlockVisitor = absl::FunctionRef<absl::Status(std::span<const RowIndex>, const FloatMatrix&)>;
  absl::Status EncodeBlocks(const Points& points, Run& run, BlockVisitor visit) const;

  InputMap inputs_;
  Autoencoder network_;
  FloatMatrix centers_;
  LossWeights weights_;
};

}  // namespace akin
