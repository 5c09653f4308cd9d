#include "server/engine/kmeans/packed_rows.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "proto/status/macros.h"
#include "server/engine/core/parallel.h"
#include "server/engine/core/quantized.h"
#include "server/engine/core/tiles.h"
#include "server/engine/core/vectorized.h"
#include "server/engine/kmeans/shards.h"
#include "server/engine/kmeans/sparse_rows.h"

namespace akin {
namespace {

// Screening by 16-bit products repays its fixed costs from here on.
constexpr int kQuantizedColumns = 48;
constexpr int kQuantizedClusters = 32;

constexpr std::span<const double> kNoWeights;

// `values` lie kStride apart.
template <int kStride, typename Scalar>
void AddValues(const Scalar* values, int columns, double factor, double* sum) {
#pragma omp simd
  for (int i = 0; i < columns; ++i) sum[i] += factor * values[i * kStride];
}

template <int kStride, typename Scalar>
double DistanceToMean(const Scalar* values, int columns, MeanView mean) {
  const double scale = 1 / mean.weight;
  double distance = 0;
#pragma omp simd reduction(+ : distance)
  for (int i = 0; i < columns; ++i) {
    const double difference = values[i * kStride] - (mean.sum[i] * scale);
    distance += difference * difference;
  }
  return distance;
}

AKIN_VECTORIZED void AssignValues(const float* values, RowIndex count, double* out) {
#pragma omp simd
  for (RowIndex i = 0; i < count; ++i) out[i] = values[i];
}

void AssignValues(const double* values, RowIndex count, double* out) { std::copy_n(values, count, out); }

// A probe of dense rows, which measure in `Rows::Scalar` against their own form of centers.
template <typename Rows>
class DenseProbe final : public Probe {
 public:
  using Scalar = typename Rows::Scalar;

  DenseProbe(const Rows& rows, const Matrix& centers)
      : rows_(rows), centers_(rows.Prepare(centers)), count_(centers.rows()) {}

  void Assign(RowRange range, std::int32_t* labels, Bracket* brackets) const override {
    rows_.CountEvaluations(range.count * count_);
    rows_.Assign(range, centers_, labels, brackets);
  }

  void AssignGathered(std::span<const RowIndex> rows, std::int32_t* labels, Bracket* brackets) const override {
    rows_.CountEvaluations(std::ssize(rows) * count_);
    RowMatrix<Scalar> values(kTileRows, rows_.columns());
    const std::unique_ptr<Rows> gathered = rows_.EmptyTile();
    ForEachPart({0, std::ssize(rows)}, kTileRows, [&](RowRange part) {
      for (RowIndex i = 0; i < part.count; ++i) values.row(i) = rows_.Values(rows[part.first + i]);
      gathered->Fill(0, Eigen::Map<const RowMatrix<Scalar>>(values.data(), part.count, values.cols()), true);
      gathered->Assign({0, part.count}, centers_, labels + part.first, brackets + part.first);
    });
  }

  void Nearest(RowRange range, NearestOutput<double> out) const override {
    Scalar distance[kBlockRows];
    Scalar second[kBlockRows];
    rows_.CountEvaluations(range.count * count_);
    rows_.Nearest(range, centers_, {out.center, distance, second});
    AssignValues(distance, range.count, out.distance);
    AssignValues(second, range.count, out.second);
  }

  void Distances(RowRange range, MutableRef<double> out) const override {
    rows_.CountEvaluations(range.count * count_);
    RowMatrix<Scalar> distances(count_, range.count);
    rows_.Distances(range, centers_, distances);
    for (RowIndex center = 0; center < count_; ++center) {
      AssignValues(&distances(center, 0), range.count, &out(center, 0));
    }
  }

  void ScreenMoves(RowRange range, const Membership& membership, ScreenedMoves& moves) const override {
    rows_.CountEvaluations(range.count * count_);
    Buffer<Scalar> buffer(count_ * kScreenRows);
    Eigen::Map<RowMatrix<Scalar>> distances(buffer.data(), count_, kScreenRows);
    ForEachPart(range, kScreenRows, [&](RowRange part) {
      if (part.count < kScreenRows) distances.setZero();
      rows_.Distances(part, centers_, distances.leftCols(part.count));
      FindMoves(buffer.data(), part, membership, moves);
    });
  }

 private:
  const Rows& rows_;
  typename Rows::Centers centers_;
  RowIndex count_;
};

template <typename Value>
class TiledRows final : public PackedRows {
 public:
  using Scalar = Value;
  using Centers = RowMatrix<Scalar>;

  // Only doubles take another order than 2.
  TiledRows(Shape shape, std::span<const double> weights, double order = 2)
      : PackedRows(shape, weights), tiles_(shape.rows, shape.columns), order_(order) {}

  void Fill(RowIndex first, const ConstRef<Scalar>& values, bool /*lasting*/) { tiles_.Fill(first, values); }

  void AddRow(RowIndex row, double factor, double* sum) const override {
    AddValues<kTileRows>(tiles_.view().Row(row).data(), columns(), factor, sum);
  }
  double Distance(RowIndex row, MeanView mean) const override {
    return DistanceToMean<kTileRows>(tiles_.view().Row(row).data(), columns(), mean);
  }
  std::unique_ptr<const Probe> Against(const Matrix& centers) const override {
    return std::make_unique<DenseProbe<TiledRows>>(*this, centers);
  }

  TileView<Scalar> tiles() const { return tiles_.view(); }
  auto Values(RowIndex row) const { return tiles_.view().Row(row); }
  auto EmptyTile() const { return std::make_unique<TiledRows>(Shape{kTileRows, columns()}, kNoWeights, order_); }
  static Centers Prepare(const Matrix& centers) { return centers.cast<Scalar>(); }
  void Assign(RowRange range, const Centers& centers, std::int32_t* labels, Bracket* brackets) const {
    Scalar distance[kBlockRows];
    Scalar second[kBlockRows];
    Nearest(range, centers, {labels, distance, second});
    SetBrackets(distance, second, range.count, brackets);
  }
  void Nearest(RowRange range, const Centers& centers, NearestOutput<Scalar> out) const {
    if constexpr (std::is_same_v<Scalar, double>) {
      FindMinkowskiNearest(tiles_.view().Slice(range), centers, order_, out);
    } else {
      FindNearest(tiles_.view().Slice(range), centers, out);
    }
  }
  void Distances(RowRange range, const Centers& centers, MutableRef<Scalar> out) const {
    if constexpr (std::is_same_v<Scalar, double>) {
      MinkowskiCosts(centers, tiles_.view().Slice(range), order_, out);
    } else {
      SquaredDistances(centers, tiles_.view().Slice(range), out);
    }
  }

 private:
  Tiles<Scalar> tiles_;
  double order_;
};

class WideRows final : public PackedRows {
 public:
  using Scalar = float;
  using Centers = QuantizedCenters;

  WideRows(Shape shape, std::span<const double> weights, Eigen::RowVectorXf origin)
      : PackedRows(shape, weights), rows_(shape.rows, std::move(origin)) {}

  void Fill(RowIndex first, FloatMatrixView values, bool lasting) { rows_.Fill(first, values, lasting); }

  void Prefetch(RowIndex row) const override {
    constexpr int kLineValues = 16;
    for (int i = 0; i < std::min(columns(), 16 * kLineValues); i += kLineValues) __builtin_prefetch(rows_.Row(row) + i);
  }

  void AddRow(RowIndex row, double factor, double* sum) const override {
    AddValues<1>(rows_.Row(row), columns(), factor, sum);
  }
  double Distance(RowIndex row, MeanView mean) const override {
    return DistanceToMean<1>(rows_.Row(row), columns(), mean);
  }
  std::unique_ptr<const Probe> Against(const Matrix& centers) const override {
    return std::make_unique<DenseProbe<WideRows>>(*this, centers);
  }

  auto Values(RowIndex row) const { return Eigen::RowVectorXf::Map(rows_.Row(row), columns()); }
  auto EmptyTile() const { return std::make_unique<WideRows>(Shape{kTileRows, columns()}, kNoWeights, rows_.origin()); }
  Centers Prepare(const Matrix& centers) const { return {centers.cast<float>(), rows_.origin()}; }
  void Assign(RowRange range, const Centers& centers, std::int32_t* labels, Bracket* brackets) const {
    rows_.Assign(range, centers, labels, brackets);
  }
  void Nearest(RowRange range, const Centers& centers, NearestOutput<float> out) const {
    rows_.Nearest(range, centers, out);
  }
  void Distances(RowRange range, const Centers& centers, MutableRef<float> out) const {
    rows_.RoughDistances(range, centers, out);
  }

 private:
  QuantizedRows rows_;
};

// Fills `packed`, and returns it unless squares of its values would leave the range of its scalar.
template <typename Rows>
std::unique_ptr<const PackedRows> Filled(std::unique_ptr<Rows> packed, const Points& points, const Run& run) {
  using Scalar = typename Rows::Scalar;
  const RowIndex part_rows = PaddedToTiles(std::max(1, (1 << 16) / points.columns()));  // Stays in the cache.
  const Shard& shard = packed->shard();
  const double squares = shard.SumBlocks([&](RowRange block) {
    double sum = 0;
    if (run.stopped()) return sum;
    RowMatrix<Scalar> scratch;
    const auto fill = [&](RowIndex first, const auto& values) {
      sum += values.squaredNorm();
      packed->Fill(first, values, scratch.size() == 0);
    };
    ForEachPart(block, part_rows, [&](RowRange part) {
      if constexpr (std::is_same_v<Scalar, float>) {
        fill(part.first, points.ReadFloats(part, scratch));
      } else {
        fill(part.first, points.Read(part, scratch));
      }
    });
    return sum;
  });
  const bool too_small = std::is_same_v<Scalar, float> && squares < 1e-20 * static_cast<double>(shard.total());
  if (too_small || !(squares < 1e-6 * std::numeric_limits<Scalar>::max())) return nullptr;
  return packed;
}

// The median of a few rows, which no outlier drags away.
Eigen::RowVectorXf TypicalRow(const Points& points) {
  constexpr RowIndex kSample = 63;
  std::vector<RowIndex> rows(kSample);
  const RowIndex total = Shard::Of(points).total();
  for (RowIndex i = 0; i < kSample; ++i) rows[i] = i * total / kSample;
  Matrix columns = GatherFromShards(points, rows).transpose();
  columns = columns.array().isFinite().select(columns, 0);
  for (auto column : columns.rowwise()) std::nth_element(column.begin(), column.begin() + (kSample / 2), column.end());
  return columns.col(kSample / 2).transpose().cast<float>();
}

bool HaveSimilarSize(std::span<const double> weights, const Peers& peers) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double weight : weights) {
    if (weight > 0) least = std::min(least, weight);
    most = std::max(most, weight);
  }
  std::tie(least, most) = peers.Fold(std::pair(least, most), [](auto& left, const auto& right) {
    left = {std::min(left.first, right.first), std::max(left.second, right.second)};
  });
  return most < 1e6 * least;
}

}  // namespace

PackedRows::PackedRows(Shape shape, std::span<const double> weights)
    : shape_(shape), weights_(weights), allows_running_sums_(shape.rounded && HaveSimilarSize(weights, shape.shard)) {}

double PackedRows::PassCost() const {
  const double entries = (shape_.sparse ? 4 : 1) * shape_.entries_per_row;
  return (static_cast<double>(shard().total()) * (entries + 8)) + (32.0 * columns());
}

RowIndex PackedRows::SpanRows(RowIndex clusters, double density) {
  // Multiples of the least, so that a shard of whole spans also has whole spans of the sum for one cluster.
  constexpr RowIndex kLeast = 2 * kBlockRows;
  const auto rows = static_cast<RowIndex>(32.0 * static_cast<double>(clusters) / density);
  return kLeast * std::max<RowIndex>(1, (rows + kLeast - 1) / kLeast);
}

Eigen::RowVectorXd PackedRows::Row(RowIndex row) const { return Rows({&row, 1}); }

Matrix PackedRows::Rows(std::span<const RowIndex> rows) const {
  Matrix values = Matrix::Zero(std::ssize(rows), columns());
  for (RowIndex i = 0; i < values.rows(); ++i) AddRow(rows[i], 1, values.row(i).data());
  return values;
}

absl::StatusOr<std::unique_ptr<const PackedRows>> Pack(const Points& points, std::span<const double> weights,
                                                       int clusters, Precision precision, const Run& run) {
  PackedRows::Shape shape{.rows = points.rows(),
                          .columns = points.columns(),
                          .entries_per_row = static_cast<double>(points.columns()),
                          .rounded = precision == Precision::kFloat,
                          .shard = Shard::Of(points)};
  std::unique_ptr<const PackedRows> packed;
  if (points.sparse()) {
    packed = PackSparse(points, shape, weights, run);
  } else if (shape.rounded && shape.columns >= kQuantizedColumns && clusters >= kQuantizedClusters) {
    packed = Filled(std::make_unique<WideRows>(shape, weights, TypicalRow(points)), points, run);
  } else if (shape.rounded) {
    packed = Filled(std::make_unique<TiledRows<float>>(shape, weights), points, run);
  }
  if (packed == nullptr) {
    shape.rounded = false;
    packed = Filled(std::make_unique<TiledRows<double>>(shape, weights), points, run);
  }
  RETURN_IF_ERROR(run.Check());
  if (packed == nullptr) return ValuesOutOfRange();
  return packed;
}

absl::StatusOr<MinkowskiRows> PackMinkowski(const Points& points, std::span<const double> weights, double order,
                                            const Run& run) {
  const PackedRows::Shape shape{points.rows(), points.columns(), static_cast<double>(points.columns())};
  auto empty = std::make_unique<TiledRows<double>>(shape, weights, order);
  const TileView<double> values = empty->tiles();
  MinkowskiRows rows{Filled(std::move(empty), points, run), values};
  RETURN_IF_ERROR(run.Check());
  if (rows.packed == nullptr) return ValuesOutOfRange();
  return rows;
}

absl::Status ValuesOutOfRange() {
  return absl::InvalidArgumentError(
      "The squares of the values are not finite numbers. Scale the columns, so that no value passes 1e150.");
}

}  // namespace akin
