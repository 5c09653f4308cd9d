#include "server/engine/kmeans/partition.h"

#include <algorithm>
#include <utility>

#include "server/engine/core/parallel.h"

namespace akin {
namespace {

constexpr std::int32_t kNoCluster = -1;

struct SpanChange {
  static auto Fields(auto& self) { return std::tie(self.sums, self.moved); }

  ClusterSums sums;
  RowIndex moved = 0;
};

}  // namespace

void ClusterSums::Reset(RowIndex clusters, int columns) {
  values.setZero(clusters, columns);
  weights.assign(clusters, 0);
  members.assign(clusters, 0);
}

void ClusterSums::Add(const PackedRows& packed, RowIndex row, int sign, std::int32_t cluster) {
  const double weight = sign * packed.weight(row);
  if (weight == 0) return;
  packed.AddRow(row, weight, &values(cluster, 0));
  weights[cluster] += weight;
  members[cluster] += sign;
}

ClusterSums& ClusterSums::operator+=(ClusterSums& other) {
  if (weights.empty()) std::swap(*this, other);
  if (other.weights.empty()) return *this;
  values += other.values;
  for (std::size_t cluster = 0; cluster < weights.size(); ++cluster) {
    weights[cluster] += other.weights[cluster];
    members[cluster] += other.members[cluster];
  }
  return *this;
}

Partition::Partition(const PackedRows& packed, RowIndex clusters)
    : packed_(packed), clusters_(clusters), span_rows_(packed.SpanRows(clusters)), labels_(packed.rows(), kNoCluster) {
  if (clusters >= NearestTracker::kFewestClusters) tracker_.emplace(packed);
}

RowIndex Partition::EmptyClusters() const { return std::ranges::count(sums_.members, 0); }

RowIndex Partition::Relabel(RowRange block, const std::int32_t* nearest, ClusterSums& change) {
  constexpr int kAhead = 4;
  std::int32_t* const labels = &labels_[block.first];
  int movers[kBlockRows];
  int count = 0;
  for (int i = 0; i < block.count; ++i) {
    movers[count] = i;
    count += static_cast<int>(nearest[i] != labels[i]);
  }
  if (count > 0 && packed_.allows_running_sums()) {
    if (change.weights.empty()) change.Reset(clusters_, packed_.columns());
    for (int mover = 0; mover < count; ++mover) {
      if (mover + kAhead < count) packed_.Prefetch(block.first + movers[mover + kAhead]);
      const int i = movers[mover];
      if (labels[i] != kNoCluster) change.Add(packed_, block.first + i, -1, labels[i]);
      change.Add(packed_, block.first + i, 1, nearest[i]);
    }
  }
  std::copy_n(nearest, block.count, labels);
  return count;
}

RowIndex Partition::Assign(const Matrix& centers, const Run& run) {
  if (tracker_) tracker_->Follow(centers, run);
  const auto probe = tracker_ ? nullptr : packed_.Against(centers);
  const auto assign_span = [&](RowRange span) {
    SpanChange change;
    Buffer<std::int32_t> nearest(PaddedToTiles(span.count));
    if (tracker_) {
      std::copy_n(&tracker_->nearest()[span.first], span.count, nearest.data());
    } else {
      ForEachBlock(span.count, [&](RowRange block) {
        if (run.stopped()) return;
        probe->Assign({span.first + block.first, block.count}, nearest.data() + block.first, nullptr);
      });
    }
    if (run.stopped()) return change;
    ForEachPart(span, kBlockRows, [&](RowRange block) {
      change.moved += Relabel(block, nearest.data() + (block.first - span.first), change.sums);
    });
    return change;
  };
  SpanChange change = packed_.shard().ReduceSpans(span_rows_, assign_span, [](SpanChange& left, SpanChange& right) {
    left.sums += right.sums;
    left.moved += right.moved;
  });
  sums_ += change.sums;
  if (!run.stopped()) Refresh();
  return change.moved;
}

void Partition::Move(RowIndex row, std::int32_t cluster) {
  const auto record = [&](ClusterSums& sums) {
    sums.Add(packed_, row, -1, labels_[row]);
    sums.Add(packed_, row, 1, cluster);
  };
  if (packed_.shard().spread()) {
    if (unshared_change_.weights.empty()) {
      shared_sums_ = sums_;
      unshared_change_.Reset(clusters_, packed_.columns());
    }
    record(unshared_change_);
  }
  record(sums_);
  labels_[row] = cluster;
}

void Partition::ShareMoves() {
  if (!unshared_change_.weights.empty()) sums_ = std::move(shared_sums_);
  ClusterSums change = packed_.shard().Sum(std::exchange(unshared_change_, {}));
  sums_ += change;
}

void Partition::Refresh() {
  if (packed_.allows_running_sums()) return;
  const auto sum_span = [&](RowRange span) {
    ClusterSums sums;
    sums.Reset(clusters_, packed_.columns());
    for (RowIndex row = span.first; row < span.end(); ++row) sums.Add(packed_, row, 1, labels_[row]);
    return sums;
  };
  sums_ =
      packed_.shard().ReduceSpans(span_rows_, sum_span, [](ClusterSums& left, ClusterSums& right) { left += right; });
}

double Partition::UpdateCenters(Matrix& centers) const {
  double shift = 0;
  for (RowIndex cluster = 0; cluster < clusters_; ++cluster) {
    if (sums_.members[cluster] == 0) continue;
    const double* const sum = &sums_.values(cluster, 0);
    const double weight = sums_.weights[cluster];
    double* const center = &centers(cluster, 0);
#pragma omp simd reduction(+ : shift)
    for (RowIndex column = 0; column < centers.cols(); ++column) {
      const double mean = sum[column] / weight;
      shift += (mean - center[column]) * (mean - center[column]);
      center[column] = mean;
    }
  }
  return shift;
}

}  // namespace akin
