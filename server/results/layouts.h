#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>

#include "akin/v1/layout.pb.h"
#include "server/common/call.h"
#include "server/common/messages.h"
#include "server/common/recently_used.h"
#include "server/datasets/datasets.h"
#include "server/results/results.h"

namespace akin {

// The logic of LayoutService, for a source that is a dataset or a result. Safe to use from many threads.
class Layouts {
 public:
  Layouts(Datasets& datasets, Results& results) : datasets_(datasets), results_(results) {}

  absl::Status Stream(const Call& call, const v1::StreamLayoutRequest& request, Sender<v1::Layout> send);

 private:
  // Two coordinates for each drawn row.
  using Positions = std::shared_ptr<const FloatMatrix>;
  // The job or campaign, whose results all have the same features; the dataset's revision; the seed; and max_rows.
  using Key = std::tuple<std::string, std::int64_t, std::uint64_t, std::int64_t>;

  absl::Status StreamDataset(const Call& call, const v1::StreamLayoutRequest& request, Sender<v1::Layout> send);
  absl::StatusOr<Positions> PositionsOf(const Call& call, const StoredResult& result,
                                        const v1::StreamLayoutRequest& request);

  Datasets& datasets_;
  Results& results_;
  RecentlyUsed<Key, FloatMatrix> recent_{16};
};

}  // namespace akin
