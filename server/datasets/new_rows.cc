#include "server/datasets/new_rows.h"

#include <array>
#include <deque>
#include <string>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/readers/decoding.h"
#include "server/datasets/readers/typed_rows.h"
#include "server/datasets/schema_match.h"

namespace akin {
namespace {

absl::StatusOr<std::shared_ptr<const StoredTable>> ReadIntoMemory(const StoredTable& like,
                                                                  std::span<const RecordSource* const> sources) {
  ASSIGN_OR_RETURN(const SchemaMatch match, SchemaMatch::Of(like.dataset(), sources, SchemaMatch::Purpose::kPredict));
  std::vector<Segment> segments;
  std::vector<CellCounts> counts;
  for (size_t index = 0; index < sources.size(); ++index) {
    const RecordSource& source = *sources[index];
    const auto bytes = std::make_shared<std::string>();
    ASSIGN_OR_RETURN(counts.emplace_back(),
                     WriteSegment(source, match.bindings(index), match.RulesFor(source), AppendingTo(*bytes)));
    RETURN_IF_ERROR(CheckJoinedRows(*sources.front(), counts.front(), source, counts.back()));
    segments.emplace_back(*bytes, bytes, 0);
  }
  return std::make_shared<const StoredTable>(like.shared_dataset(), counts.front().rows, std::move(segments),
                                             match.MissingCounts(counts));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const StoredTable>> ReadNewRows(const StoredTable& like, const v1::Rows& rows) {
  std::string bytes;
  TypedRows typed;
  RETURN_IF_ERROR(typed.Add(rows, AppendingTo(bytes)));
  const Input input{.name = "The input", .bytes = bytes};
  ASSIGN_OR_RETURN(const std::unique_ptr<RecordSource> source, typed.Open(input));
  return ReadIntoMemory(like, std::array<const RecordSource*, 1>{source.get()});
}

absl::StatusOr<std::shared_ptr<const StoredTable>> ReadNewFiles(const StoredTable& like,
                                                                const std::vector<NewFile>& files, const Run& run) {
  struct Opened {
    Input input;
    std::string decoded;
    std::unique_ptr<RecordSource> source;
  };
  std::deque<Opened> opened;
  std::vector<const RecordSource*> sources;
  for (const auto& [part, bytes] : files) {
    RETURN_IF_ERROR(CheckFileOptions(part.options()));
    Opened& file = opened.emplace_back();
    file.input = {.name = NameOfPart(part, "The input"),
                  .bytes = bytes,
                  .options = part.options(),
                  .schema = &like.dataset(),
                  .run = run};
    RETURN_IF_ERROR(Decode(file.input, kAlwaysDecompressedBytes, [&](Decoder decode) {
      std::string next;
      RETURN_IF_ERROR(decode(AppendingTo(next)));
      file.input.bytes = file.decoded = std::move(next);
      return absl::OkStatus();
    }));
    ASSIGN_OR_RETURN(file.source, OpenFile(file.input));
    sources.push_back(file.source.get());
  }
  return ReadIntoMemory(like, sources);
}

}  // namespace akin
