#include "server/engine/graph/spectrum.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/linear_algebra.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"
#include "server/engine/core/random.h"

namespace akin {
namespace {

constexpr int kMostRounds = 30;
constexpr int kHighestDegree = 32;
// A filter that favors one direction more than this would leave floats too few digits for the others.
constexpr double kLargestGain = 2000;
// Vectors are multiplied this many at a time, which stay in registers.
constexpr int kStrip = 32;

// D^-1/2 W D^-1/2, whose highest eigenpairs are the Laplacian's lowest.
SparseRows NormalizedAdjacency(SparseRows graph) {
  Eigen::VectorXf degrees = Eigen::VectorXf::Zero(graph.rows());
  for (std::size_t entry = 0; entry < graph.values.size(); ++entry)
    degrees[graph.columns[entry]] += graph.values[entry];
  for (RowIndex row = 0; row < graph.rows(); ++row) {
    for (auto entry = graph.starts[row]; entry < graph.starts[row + 1]; ++entry) {
      graph.values[entry] /= std::sqrt(degrees[row] * degrees[graph.columns[entry]]);
    }
  }
  return graph;
}

// out = scale * (adjacency - shift) * vectors - out.
void Recur(const SparseRows& adjacency, float shift, float scale, const FloatMatrix& vectors, FloatMatrix& out) {
  ForEachBlock(adjacency.rows(), [&](RowRange range) {
    for (RowIndex row = range.first; row < range.end(); ++row) {
      const auto strip = [&]<int Width>(RowIndex first) {
        using Strip = Eigen::Array<float, Width, 1>;
        Strip sum = -shift * Strip::Map(&vectors(row, first));
        for (auto entry = adjacency.starts[row]; entry < adjacency.starts[row + 1]; ++entry) {
          sum += adjacency.values[entry] * Strip::Map(&vectors(adjacency.columns[entry], first));
        }
        Strip::Map(&out(row, first)) = (scale * sum) - Strip::Map(&out(row, first));
      };
      RowIndex first = 0;
      for (; first + kStrip <= vectors.cols(); first += kStrip) strip.operator()<kStrip>(first);
      for (; first < vectors.cols(); ++first) strip.operator()<1>(first);
    }
  });
}

// Applies the Chebyshev polynomial that stays within 1 for eigenvalues from -1 to `cut`, and soars above.
FloatMatrix Filter(const SparseRows& adjacency, float cut, FloatMatrix vectors) {
  const float center = (cut - 1) / 2;
  const float radius = (cut + 1) / 2;
  const double growth = std::acosh((1 - center) / radius);
  const int degree = static_cast<int>(std::clamp<double>(std::acosh(kLargestGain) / growth, 2, kHighestDegree));
  FloatMatrix previous = FloatMatrix::Zero(vectors.rows(), vectors.cols());
  for (int step = 0; step < degree; ++step) {
    Recur(adjacency, center, (step == 0 ? 1.0F : 2.0F) / radius, vectors, previous);
    std::swap(vectors, previous);
  }
  return vectors;
}

struct RitzPairs {
  Eigen::VectorXf values;  // Descending.
  FloatMatrix vectors;
  Eigen::RowVectorXf residuals;
};

// The best approximations to eigenpairs within the span of `vectors`.
RitzPairs RayleighRitz(const SparseRows& adjacency, const FloatMatrix& vectors) {
  const Matrix wide = vectors.cast<double>();
  const Eigenpairs gram = SymmetricEigenpairs(Product(wide, wide, Transposed::kLeft));
  const Matrix whitening =
      gram.vectors * gram.values.cwiseMax(1e-14 * gram.values[0]).array().rsqrt().matrix().asDiagonal();
  const FloatMatrix basis = Product(wide, whitening).cast<float>();
  FloatMatrix image = FloatMatrix::Zero(basis.rows(), basis.cols());
  Recur(adjacency, 0, 1, basis, image);
  const Eigenpairs small = SymmetricEigenpairs(Product(basis, image, Transposed::kLeft).cast<double>());
  const FloatMatrix rotation = small.vectors.cast<float>();
  RitzPairs pairs{small.values.cast<float>(), Product(basis, rotation), Eigen::RowVectorXf::Zero(basis.cols())};
  image = Product(image, rotation) - pairs.vectors * pairs.values.asDiagonal();
  for (const auto& row : image.rowwise()) pairs.residuals += row.cwiseAbs2();
  pairs.residuals = pairs.residuals.cwiseSqrt();
  return pairs;
}

}  // namespace

absl::StatusOr<Spectrum> LaplacianSpectrum(const SparseRows& graph, const SpectrumOptions& options, Run& run) {
  const RowIndex rows = graph.rows();
  const RowIndex count = std::min<RowIndex>(options.count, rows);
  if (count <= 0) return Spectrum{{}, FloatMatrix(rows, 0)};
  const SparseRows adjacency = NormalizedAdjacency(graph);
  // Spare vectors open a gap below the wanted ones, which is what they converge by.
  const RowIndex width = (count + (count / 5) + 8 + kStrip - 1) / kStrip * kStrip;
  RitzPairs pairs;
  if (2 * width >= rows) {
    pairs = RayleighRitz(adjacency, FloatMatrix::Identity(rows, rows));
  } else {
    Random random(options.seed);
    pairs.vectors.resize(rows, width);
    for (float& value : std::span(pairs.vectors.data(), pairs.vectors.size())) value = random.Uniform() - 0.5;
    for (int round = 0; round < kMostRounds; ++round) {
      RETURN_IF_ERROR(run.Check());
      const float cut = round == 0 ? 0.3F : std::clamp(pairs.values[width - 1], -0.9F, 0.99F);
      pairs = RayleighRitz(adjacency, Filter(adjacency, cut, std::move(pairs.vectors)));
      if (pairs.residuals.head(count).maxCoeff() <= options.tolerance) break;
    }
  }
  return Spectrum{(1 - pairs.values.head(count).array()).max(0), pairs.vectors.leftCols(count)};
}

}  // namespace akin
