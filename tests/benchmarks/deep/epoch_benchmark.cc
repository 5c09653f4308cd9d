// Times epochs of a 784-500-500-2000-10 autoencoder at batch 256 against the engine's large matrix product:
// epoch_benchmark THREADS. Only the multiplications and additions of the layers' products count as an epoch's work.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <string>
#include <vector>

#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"
#include "server/engine/deep/trainer.h"
#include "tests/support/random_matrix.h"

namespace akin {
namespace {

constexpr RowIndex kRows = 10'240;
const std::vector<int> kSizes = {784, 500, 500, 2000, 10};

// The best of three, in GFLOP/s.
double BestRate(double operations, absl::FunctionRef<void()> work) {
  double best = 0;
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::max(
        best, operations / std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

// Three products a layer, but for the first, whose inputs need no gradient. Neighbors pass through the encoder too.
double OperationsOfEpoch(bool neighbors) {
  const double weights = std::inner_product(kSizes.begin() + 1, kSizes.end(), kSizes.begin(), 0.0);
  const double encoder = (3 * weights) - (kSizes[0] * kSizes[1]);
  return 2 * kRows * (((neighbors ? 2 : 1) * encoder) + (3 * weights));
}

void Measure() {
  constexpr RowIndex kSide = 3072;
  const FloatMatrix square = NormalMatrix(kSide, kSide, 1).cast<float>();
  FloatMatrix sum = FloatMatrix::Zero(kSide, kSide);
  const double product =
      BestRate(2 * kSide * kSide * kSide, [&] { AddProduct(square, square, Transposed::kNeither, 1, sum); });
  fmt::print("Product of two {0} x {0} matrices: {1:.0f} GFLOP/s\n", kSide, product);

  Run run;
  const DensePoints<float> points(NormalMatrix(kRows, kSizes[0], 2).cast<float>());
  const std::vector<RowIndex> rows = Random(0).Sample(kRows, kRows);
  const TrainingSet set =
      TrainingSet::Draw(points, rows, InputMap::Fit(points, rows, 0, 0, run).value(), {}, 0, run).value();
  for (const bool all_terms : {false, true}) {
    TrainerOptions options{.batch_size = 256, .learning_rate = 0.001};
    if (!all_terms) options.weights = {.locality = 0, .sparsity = 0};
    TrainingState state = TrainingState::Start(Autoencoder::Start(kSizes, 10, 5, Random(3)));
    Trainer trainer(set, options, state, run);
    const double operations = OperationsOfEpoch(all_terms);
    const double rate = BestRate(operations, [&] {
      if (const absl::Status status = trainer.FinishStage(1); !status.ok()) fmt::print("{}\n", status.ToString());
    });
    fmt::print("Epoch with {}: {:.2f} s, {:.0f} GFLOP/s, {:.0f}% of the product\n",
               all_terms ? "locality and sparsity" : "reconstruction alone", operations / rate / 1e9, rate,
               100 * rate / product);
  }
}

}  // namespace
}  // namespace akin

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  akin::WithThreads(std::stoi(argv[1]), akin::Measure);
}
