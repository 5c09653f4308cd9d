#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "client/input.h"

namespace akin {

// Embeddings in clusters of Zipf-distributed sizes. Clusters come in families of five whose centers have a cosine of
// about 0.5, and noise as long as a center is added to each row. Rows are made as they are uploaded.
class GeneratedEmbeddings {
 public:
  GeneratedEmbeddings(int64_t rows, int columns, int clusters) : columns_(columns), truth_(rows), offsets_(rows) {
    std::mt19937_64 random(rows);
    std::normal_distribution<float> normal(0, 1 / std::sqrt(static_cast<float>(columns)));
    noise_.resize(kNoisePool + columns);
    std::ranges::generate(noise_, [&] { return normal(random); });
    const int families = (clusters + 4) / 5;
    std::vector<float> shared(families * columns);
    std::ranges::generate(shared, [&] { return normal(random); });
    std::vector<double> shares(clusters);
    for (int cluster = 0; cluster < clusters; ++cluster) {
      shares[cluster] = 1.0 / (cluster + 1);
      for (int column = 0; column < columns; ++column) {
        centers_.push_back((shared[(cluster % families * columns) + column] + normal(random)) / std::sqrt(2.0F));
      }
    }
    std::discrete_distribution<int> pick(shares.begin(), shares.end());
    std::ranges::generate(truth_, [&] { return pick(random); });
    std::ranges::generate(offsets_, [&] { return random() % kNoisePool; });
  }

  const std::vector<int>& truth() const { return truth_; }

  client::RowBatches Batches(int64_t most_rows = client::kBatchBytes) const {
    return [this, most_rows](int64_t first, v1::Rows& batch) {
      const auto count = std::min<int64_t>({most_rows, client::kBatchBytes / 4 / columns_, std::ssize(truth_) - first});
      batch.mutable_dense()->set_column_count(columns_);
      auto& floats = *batch.mutable_dense()->mutable_floats();
      floats.Resize(count * columns_, 0);
      for (int64_t row = 0; row < count; ++row) {
        const float* center = &centers_[truth_[first + row] * columns_];
        std::transform(center, center + columns_, &noise_[offsets_[first + row]], &floats[row * columns_], std::plus());
      }
      return count;
    };
  }

 private:
  // A row's noise is a window of this pool, which is far quicker than drawing billions of numbers.
  static constexpr int kNoisePool = 1 << 24;

  int columns_;
  std::vector<float> centers_;
  std::vector<float> noise_;
  std::vector<int> truth_;
  std::vector<uint32_t> offsets_;
};

}  // namespace akin
