#include "server/engine/kmeans/sparse_rows.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "server/engine/core/buffer.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/product.h"

namespace akin {
namespace {

// Exactly 0 if the row equals the mean, and the mean's squares were summed in column order.
double SparseDistance(SparseView rows, RowIndex row, MeanView mean) {
  double differences = 0;
  double covered = 0;
  for (std::int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
    const double value = mean.sum[rows.columns[entry]] / mean.weight;
    differences += (rows.values[entry] - value) * (rows.values[entry] - value);
    covered += value * value;
  }
  return differences + std::max(0.0, mean.squared_length - covered);
}

class SparseBlocks final : public PackedRows {
 public:
  SparseBlocks(Shape shape, std::span<const double> weights, std::vector<SparseRows> blocks)
      : PackedRows(shape, weights), blocks_(std::move(blocks)) {}

  // `range` lies within one block.
  SparseView View(RowRange range) const {
    return SparseView::Of(blocks_[range.first / kBlockRows]).Slice({range.first % kBlockRows, range.count});
  }

  void AddRow(RowIndex row, double factor, double* sum) const override {
    const SparseView view = View({row, 1});
    for (std::int64_t entry = view.starts[0]; entry < view.starts[1]; ++entry) {
      sum[view.columns[entry]] += factor * view.values[entry];
    }
  }
  double Distance(RowIndex row, MeanView mean) const override { return SparseDistance(View({row, 1}), 0, mean); }
  std::unique_ptr<const Probe> Against(const Matrix& centers) const override;

 private:
  std::vector<SparseRows> blocks_;
};

class SparseProbe final : public Probe {
 public:
  SparseProbe(const SparseBlocks& rows, Matrix centers) : rows_(rows), values_(std::move(centers)), centers_(values_) {}

  void Assign(RowRange range, std::int32_t* labels, Bracket* brackets) const override {
    double distance[kBlockRows];
    double second[kBlockRows];
    Nearest(range, {labels, distance, second});
    SetBrackets(distance, second, range.count, brackets);
  }

  void AssignGathered(std::span<const RowIndex> rows, std::int32_t* labels, Bracket* brackets) const override {
    for (std::size_t i = 0; i < rows.size(); ++i) Assign({rows[i], 1}, labels + i, brackets + i);
  }

  void Nearest(RowRange range, NearestOutput<double> out) const override {
    ForEachDistancePart(range, [&](RowRange part, const Matrix& distances) {
      const RowIndex done = part.first - range.first;
      PickNearest(distances, {out.center + done, out.distance + done, out.second + done});
    });
  }

  void Distances(RowRange range, MutableRef<double> out) const override {
    ForEachDistancePart(range, [&](RowRange part, const Matrix& distances) {
      out.middleCols(part.first - range.first, part.count) = distances.transpose();
    });
  }

  void ScreenMoves(RowRange range, const Membership& membership, ScreenedMoves& moves) const override {
    Buffer<double> buffer(values_.rows() * kScreenRows);
    Eigen::Map<Matrix> transposed(buffer.data(), values_.rows(), kScreenRows);
    transposed.setZero();
    ForEachDistancePart(range, [&](RowRange part, const Matrix& distances) {
      transposed.leftCols(part.count) = distances.transpose();
      FindMoves(buffer.data(), part, membership, moves);
    });
  }

 private:
  void ForEachDistancePart(RowRange range, absl::FunctionRef<void(RowRange, const Matrix&)> body) const {
    rows_.CountEvaluations(range.count * values_.rows());
    Matrix distances;
    ForEachPart(range, kScreenRows, [&](RowRange part) {
      centers_.Distances(rows_.View(part), distances);
      body(part, distances);
    });
  }

  const SparseBlocks& rows_;
  Matrix values_;
  SparseCenters centers_;
};

std::unique_ptr<const Probe> SparseBlocks::Against(const Matrix& centers) const {
  return std::make_unique<SparseProbe>(*this, centers);
}

}  // namespace

SparseCenters::SparseCenters(const Matrix& centers)
    : centers_(centers),
      transposed_(centers.cols(), (centers.rows() + 15) / 16 * 16),
      squared_lengths_(Eigen::ArrayXd::Zero(centers.rows())) {
  constexpr RowIndex kCachedColumns = 64;
  ForEachPart({0, centers.cols()}, kCachedColumns, [&](RowRange part) {
    transposed_.middleRows(part.first, part.count).setZero();
    for (RowIndex center = 0; center < centers.rows(); ++center) {
      double squares = squared_lengths_[center];
      for (RowIndex column = part.first; column < part.end(); ++column) {
        transposed_(column, center) = static_cast<float>(centers(center, column));
        squares += centers(center, column) * centers(center, column);
      }
      squared_lengths_[center] = squares;
    }
  });
}

void SparseCenters::Distances(SparseView rows, Matrix& out) const {
  constexpr double kTrustedShare = 1e-2;  // Of the squared lengths.
  FloatMatrix dots(rows.rows(), transposed_.cols());
  SparseProduct(rows, transposed_, dots);
  out.resize(rows.rows(), centers_.rows());
  for (RowIndex row = 0; row < rows.rows(); ++row) {
    double own = 0;
    for (std::int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      own += static_cast<double>(rows.values[entry]) * rows.values[entry];
    }
    const bool fits_float = own > 1e-20 && own < 1e30;
    for (RowIndex center = 0; center < centers_.rows(); ++center) {
      const double lengths = own + squared_lengths_[center];
      const double distance = lengths - (2.0 * dots(row, center));
      out(row, center) = fits_float && lengths < 1e30 && distance > kTrustedShare * lengths
                             ? distance
                             : SparseDistance(rows, row, {&centers_(center, 0), 1, squared_lengths_[center]});
    }
  }
}

std::unique_ptr<const PackedRows> PackSparse(const Points& points, PackedRows::Shape shape,
                                             std::span<const double> weights, const Run& run) {
  std::vector<SparseRows> blocks(BlockCount(points.rows()));
  const std::int64_t entries = shape.shard.SumBlocks([&](RowRange range) -> std::int64_t {
    if (run.stopped()) return 0;
    SparseRows scratch;
    SparseRows& block = blocks[range.first / kBlockRows];
    block = CopyOf(points.ReadSparse(range, scratch));
    return block.starts.back();
  });
  shape.sparse = true;
  shape.entries_per_row = std::max(1.0, static_cast<double>(entries) / static_cast<double>(shape.shard.total()));
  return std::make_unique<SparseBlocks>(shape, weights, std::move(blocks));
}

void PickNearest(const ConstRef<double>& distances, NearestOutput<double> out) {
  for (RowIndex row = 0; row < distances.rows(); ++row) {
    std::int32_t nearest = 0;
    double lowest = std::numeric_limits<double>::infinity();
    double second = lowest;
    for (std::int32_t center = 0; center < distances.cols(); ++center) {
      const double distance = distances(row, center);
      nearest = distance < lowest ? center : nearest;
      second = std::min(second, std::max(lowest, distance));
      lowest = std::min(lowest, distance);
    }
    out.center[row] = nearest;
    out.distance[row] = lowest;
    out.second[row] = second;
  }
}

}  // namespace akin
