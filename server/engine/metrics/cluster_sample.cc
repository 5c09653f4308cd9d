#include "server/engine/metrics/cluster_sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/engine/core/random.h"

namespace akin {

std::vector<RowIndex> ClusterSizes(std::span<const std::int32_t> labels, int clusters) {
  std::vector<RowIndex> sizes(clusters);
  for (const std::int32_t label : labels) {
    if (label >= 0) ++sizes[label];
  }
  return sizes;
}

std::vector<RowIndex> SampleClusters(std::span<const std::int32_t> labels, std::span<const RowIndex> sizes, double rows,
                                     std::uint64_t seed) {
  const auto total = static_cast<double>(std::reduce(sizes.begin(), sizes.end()));
  const double share = std::min(1.0, rows / std::max(total, 1.0));
  const double fewest = std::max(3.0, rows / static_cast<double>(4 * sizes.size()));
  // For each cluster, which of its rows to take, last first.
  std::vector<std::vector<RowIndex>> wanted(sizes.size());
  for (std::size_t cluster = 0; cluster < sizes.size(); ++cluster) {
    const auto size = static_cast<double>(sizes[cluster]);
    const auto count = static_cast<RowIndex>(std::ceil(std::min(size, std::max(fewest, share * size))));
    wanted[cluster] = Random(seed).Fork(cluster).Sample(sizes[cluster], count);
    std::ranges::reverse(wanted[cluster]);
  }
  std::vector<RowIndex> seen(sizes.size());
  std::vector<RowIndex> sample;
  for (RowIndex row = 0; row < std::ssize(labels); ++row) {
    const std::int32_t label = labels[row];
    if (label < 0 || wanted[label].empty() || wanted[label].back() != seen[label]++) continue;
    wanted[label].pop_back();
    sample.push_back(row);
  }
  return sample;
}

}  // namespace akin
