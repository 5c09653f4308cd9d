#include "server/jobs/memory_estimate.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <string>
#include <vector>

#include "server/engine/core/parallel.h"
#include "server/engine/core/random.h"
#include "server/engine/features/encoder.h"
#include "server/engine/kmeans/incremental.h"
#include "server/jobs/method_options.h"

namespace akin {
namespace {

// What a row becomes, on average.
struct RowSize {
  double features = 0;  // The values that it stores.
  double columns = 0;   // The width of a center, which is more for sparse rows.
  double bytes = 0;     // What the feature steps hold for it: tokens, and vectors that are not computed on each read.
};

void AddTerms(double terms, double vocabulary, int dimensions, RowSize& size) {
  constexpr double kBytesPerTerm = 24;
  constexpr double kBytesPerDimension = 16;
  size.features += dimensions > 0 ? dimensions : 2 * terms;
  size.columns += dimensions > 0 ? dimensions : vocabulary;
  size.bytes += (kBytesPerTerm * terms) + (kBytesPerDimension * dimensions);
}

RowSize MeasureRows(const StoredTable& table, const FeatureOptions& options) {
  constexpr RowIndex kSampleRows = 200;
  constexpr double kBytesPerWord = 8;
  const std::vector<RowIndex> rows = Random(0).Sample(table.rows(), kSampleRows);
  const auto mean_of = [&](const auto& measure) {
    double sum = 0;
    for (const RowIndex row : rows) sum += static_cast<double>(measure(RowRange{row, 1}));
    return sum / static_cast<double>(rows.size());
  };
  RowSize size;
  for (const int index : table.feature_columns()) {
    const Column& column = table.columns()[index];
    if (column.sparse) {
      const double terms = mean_of([&](RowRange row) { return table.ReadSparse(index, row).values.size(); });
      AddTerms(terms, column.width, options.scale == Scale::kAuto ? options.text_dimensions : 0, size);
    } else if (column.type == ColumnType::kText) {
      const double bytes = mean_of([&](RowRange row) { return table.ReadStrings(index, row)[0].size(); });
      AddTerms(bytes / kBytesPerWord, options.max_words, options.text_dimensions, size);
    } else {
      absl::flat_hash_set<std::string> categories;
      if (column.type == ColumnType::kCategory) {
        for (const RowIndex row : rows) categories.insert(table.ReadStrings(index, {row, 1})[0]);
      }
      const auto width = static_cast<double>(std::clamp<size_t>(categories.size(), 1, kMostCategories)) * column.width;
      size.features += width;
      size.columns += width;
    }
  }
  if (options.components > 0) {
    size.features = size.columns = std::min<double>(size.columns, options.components);
    size.bytes += sizeof(float) * size.features;
  }
  return size;
}

}  // namespace

std::int64_t EstimateMemory(const v1::Job& job, const Method& method, const StoredTable& table) {
  constexpr double kFixedBytes = 48 << 20;
  constexpr double kCopiesOfCenters = 8;
  constexpr double kBlocksPerThread = 3;
  const RowSize size = MeasureRows(table, ToEngine(job.features()));
  const auto rows = static_cast<double>(table.rows());
  const double per_row =
      method.traits.bytes_per_row + size.bytes + (method.traits.feature_copies * sizeof(float) * size.features);
  const double centers = kCopiesOfCenters * (job.clusters() > 0 ? job.clusters() : kShortestChoice) * size.columns;
  const double blocks = kBlocksPerThread * std::min<double>(rows, AvailableThreads() * kBlockRows) * size.features;
  double bytes = kFixedBytes + (rows * per_row) + (sizeof(double) * (centers + blocks));
  if (const auto options = ParseMethodOptions(method, job); options.ok() && method.traits.model_bytes != nullptr) {
    bytes += method.traits.model_bytes(**options, size.columns);
  }
  return static_cast<std::int64_t>(std::min(bytes, 1e18));
}

}  // namespace akin
