#include "server/engine/kmeans/nearest_tracker.h"

#include <algorithm>

#include "server/engine/core/parallel.h"

namespace akin {

NearestTracker::NearestTracker(const PackedRows& packed)
    : packed_(packed), nearest_(PaddedToTiles(packed.rows())), brackets_(nearest_.size()) {}

void NearestTracker::Follow(const Matrix& centers, const Run& run) {
  Labels changed;
  for (std::int32_t center = 0; center < centers.rows(); ++center) {
    if (centers_.size() == 0 || centers.row(center) != centers_.row(center)) changed.push_back(center);
  }
  centers_ = centers;
  if (4 * std::ssize(changed) > 3 * centers.rows()) {
    const auto probe = packed_.Against(centers_);
    ForEachBlock(packed_.rows(), [&](RowRange range) {
      if (!run.stopped()) probe->Assign(range, &nearest_[range.first], &brackets_[range.first]);
    });
  } else if (!changed.empty()) {
    const std::vector<RowIndex> open = MeasureChanged(changed, run);
    const auto probe = packed_.Against(centers_);
    ForEachBlock(std::ssize(open), [&](RowRange range) {
      if (!run.stopped()) MeasureRows(std::span(open).subspan(range.first, range.count), *probe);
    });
  }
}

std::vector<RowIndex> NearestTracker::MeasureChanged(const Labels& changed, const Run& run) {
  std::vector<bool> has_changed(centers_.rows());
  for (const std::int32_t center : changed) has_changed[center] = true;
  const auto probe = packed_.Against(centers_(changed, Eigen::all));
  const auto measure = [&](RowRange range) {
    std::vector<RowIndex> open;
    if (run.stopped()) return open;
    std::int32_t labels[kBlockRows];
    Bracket fresh[kBlockRows];
    probe->Assign(range, labels, fresh);
    for (RowIndex i = 0; i < range.count; ++i) {
      const RowIndex row = range.first + i;
      Bracket& known = brackets_[row];  // Its `rest` still holds for the centers that stood still.
      bool sure = false;
      if (has_changed[nearest_[row]]) {
        nearest_[row] = changed[labels[i]];
        sure = fresh[i].high < known.rest;
        known.high = fresh[i].high;
        known.rest = std::min(known.rest, fresh[i].rest);
      } else {
        sure = known.high < fresh[i].low;
        known.rest = std::min(known.rest, fresh[i].low);
      }
      if (!sure) open.push_back(row);
    }
    return open;
  };
  return ReduceBlocks(packed_.rows(), measure, [](std::vector<RowIndex>& left, const std::vector<RowIndex>& right) {
    left.insert(left.end(), right.begin(), right.end());
  });
}

void NearestTracker::MeasureRows(std::span<const RowIndex> rows, const Probe& probe) {
  std::int32_t labels[kBlockRows];
  Bracket brackets[kBlockRows];
  probe.AssignGathered(rows, labels, brackets);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    nearest_[rows[i]] = labels[i];
    brackets_[rows[i]] = brackets[i];
  }
}

}  // namespace akin
