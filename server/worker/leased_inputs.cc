#include "server/worker/leased_inputs.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <optional>
#include <utility>

#include "server/common/messages.h"
#include "server/common/names.h"
#include "server/datasets/table_slice.h"
#include "server/engine/core/wire.h"
#include "server/results/stored_parameters.h"

namespace akin {
namespace {

v1::ReadInputRequest InputRequest(std::string_view name, RowRange rows) {
  v1::ReadInputRequest request;
  request.set_name(std::string(name));
  request.set_first_row(rows.first);
  request.set_row_count(rows.count);
  return request;
}

// A dataset's columns and number of rows.
class BareTable final : public Tables {
 public:
  explicit BareTable(const v1::Dataset& dataset) : dataset_(std::make_shared<v1::Dataset>(dataset)) {}

  absl::StatusOr<std::shared_ptr<const StoredTable>> Open(std::string_view /*name*/,
                                                          std::int64_t /*revision*/) override {
    return std::make_shared<const StoredTable>(dataset_, dataset_->row_count(), std::vector<Segment>());
  }

 private:
  std::shared_ptr<const v1::Dataset> dataset_;
};

}  // namespace

absl::StatusOr<LeasedInputs::Mapped> LeasedInputs::Fetch(std::string_view name, RowRange rows) const {
  std::optional<Descriptor> reader;
  const auto create = [&]() -> absl::StatusOr<std::unique_ptr<FileWriter>> {
    ASSIGN_OR_RETURN(std::unique_ptr<FileWriter> file, scratch_.Create());
    file->DeferWrites();
    ASSIGN_OR_RETURN(reader, Descriptor::Open(file->path(), O_RDONLY));
    unlink(file->path().c_str());
    return file;
  };
  ASSIGN_OR_RETURN(Download download, server_.Read(lease_, InputRequest(name, rows), create));
  ASSIGN_OR_RETURN(auto file, MappedFile::Open(fmt::format("/proc/self/fd/{}", reader->get())));
  return Mapped{std::move(download.header), std::move(file)};
}

absl::StatusOr<std::shared_ptr<const StoredTable>> LeasedInputs::FetchTable(std::string_view name,
                                                                            RowRange rows) const {
  ASSIGN_OR_RETURN(const Mapped fetched, Fetch(name, rows));
  return ReadSlice(std::make_shared<v1::Dataset>(fetched.header.dataset()), fetched.file->bytes(), fetched.file);
}

absl::StatusOr<std::shared_ptr<const StoredTable>> LeasedInputs::FetchShard(RowRange rows) const {
  return FetchTable(lease_.job().dataset(), rows);
}

absl::StatusOr<std::shared_ptr<const StoredTable>> LeasedInputs::Open(std::string_view name,
                                                                      std::int64_t /*revision*/) {
  if (name != lease_.job().dataset()) return FetchTable(name, {});
  if (own_ == nullptr) {
    ASSIGN_OR_RETURN(own_, FetchTable(name, {}));
  }
  return own_;
}

CampaignAnswers LeasedInputs::campaign_answers() const {
  return [this](std::string_view campaign, std::string_view /*dataset*/) -> absl::StatusOr<std::vector<Answer>> {
    ASSIGN_OR_RETURN(const Mapped fetched, Fetch(campaign));
    return wire::Decode<std::vector<Answer>>(fetched.file->bytes());
  };
}

absl::StatusOr<std::shared_ptr<const StoredResult>> LeasedInputs::FetchResult(std::string_view name) const {
  ASSIGN_OR_RETURN(const std::int64_t id, kResults.Id(name));
  ASSIGN_OR_RETURN(const Download download,
                   server_.Read(lease_, InputRequest(name, {}), [&] { return scratch_.Create(); }));
  ASSIGN_OR_RETURN(const std::string file, download.file->Commit());
  const absl::Cleanup remove = [&] { scratch_.Remove(file); };
  BareTable table(download.header.dataset());
  return StoredResult::Open(scratch_, table,
                            {.id = id, .file = file, .message = download.header.result().SerializeAsString()});
}

ResultOpener LeasedInputs::result_opener() const { return std::bind_front(&LeasedInputs::FetchResult, this); }

Checkpoints LeasedInputs::checkpoints() const {
  const auto load = [this]() -> std::optional<Parameters> {
    const absl::StatusOr<Mapped> fetched = Fetch(lease_.job().name());
    if (!fetched.ok() || fetched->file->bytes().empty()) return std::nullopt;
    const auto saved = ParseStored<stored::Parameters>(fetched->file->bytes());
    return saved.ok() ? std::optional(FromStored(*saved)) : std::nullopt;
  };
  const auto save = [this](const Parameters& state) {
    const absl::Status status = server_.SaveCheckpoint(lease_, ToStored(state).SerializeAsString());
    if (!status.ok()) spdlog::warn("Cannot save a checkpoint of {}: {}", lease_.job().name(), status.ToString());
  };
  return {load, save};
}

}  // namespace akin
