#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>
#include <vector>

#include "server/datasets/tables.h"
#include "server/jobs/method.h"
#include "server/worker/server_link.h"

namespace akin {

// What a leased job reads, fetched from the server as it is asked for. Large things are mapped from scratch files that
// have no name, so the system can page them out, and frees them however the worker ends.
class LeasedInputs final : public Tables {
 public:
  // `lease` and `scratch` outlive this.
  LeasedInputs(ServerLink server, const v1::Lease& lease, const FileStore& scratch)
      : server_(std::move(server)), lease_(lease), scratch_(scratch) {}

  // Some rows of the job's own dataset.
  absl::StatusOr<std::shared_ptr<const StoredTable>> FetchShard(RowRange rows) const;
  // Has Open return `table` for the job's own dataset.
  void Substitute(std::shared_ptr<const StoredTable> table) { own_ = std::move(table); }

  // The server knows which revision the job needs.
  absl::StatusOr<std::shared_ptr<const StoredTable>> Open(std::string_view name, std::int64_t revision) override;
  // These three must not outlive this. A result's table has no cells.
  CampaignAnswers campaign_answers() const;
  ResultOpener result_opener() const;
  Checkpoints checkpoints() const;

 private:
  struct Mapped {
    v1::InputPart header;
    std::shared_ptr<const MappedFile> file;
  };

  absl::StatusOr<Mapped> Fetch(std::string_view name, RowRange rows = {}) const;
  absl::StatusOr<std::shared_ptr<const StoredTable>> FetchTable(std::string_view name, RowRange rows) const;
  absl::StatusOr<std::shared_ptr<const StoredResult>> FetchResult(std::string_view name) const;

  const ServerLink server_;
  const v1::Lease& lease_;
  const FileStore& scratch_;
  std::shared_ptr<const StoredTable> own_;
};

}  // namespace akin
