#pragma once

#include <optional>

#include "server/engine/features/encoder.h"
#include "server/engine/features/features.h"
#include "server/engine/features/pca.h"

namespace akin {

// Encoders side by side, each on its own inputs, and then perhaps a PCA.
class Pipeline final : public Features {
 public:
  struct Block {
    std::shared_ptr<const Encoder> encoder;
    std::vector<int> inputs;  // Indexes into inputs().
    double weight = 1;
  };

  Pipeline(std::vector<Column> inputs, std::vector<ColumnNote> notes, std::vector<Block> blocks,
           std::optional<Pca> pca);

  absl::StatusOr<std::shared_ptr<const Points>> Transform(std::shared_ptr<const Table> table, Run& run) const override;
  Parameters Save() const override;
  std::span<const Column> inputs() const override { return inputs_; }
  std::span<const ColumnNote> notes() const override { return notes_; }
  int dimensions() const override;
  std::vector<std::string> Names() const override;
  bool cosine() const override { return !pca_ && blocks_.size() == 1 && blocks_[0].encoder->unit_length(); }

  // The last step of Transform.
  absl::StatusOr<std::shared_ptr<const Points>> Reduce(std::shared_ptr<const Points> joined, Run& run) const;

 private:
  std::vector<Column> inputs_;
  std::vector<ColumnNote> notes_;
  std::vector<Block> blocks_;
  std::optional<Pca> pca_;
};

}  // namespace akin
