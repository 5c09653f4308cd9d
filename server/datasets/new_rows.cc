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

// `owner` may be null.
absl::StatusOr<Segment> ReadSegment(const RecordSource& source, const std::shared_ptr<const void>& owner,
                                    std::span<const Binding> bindings, const CellRules& rules, CellCounts& counts) {
  const auto held = std::make_shared<std::pair<std::string, std::shared_ptr<const void>>>();
  std::string& bytes = held->first;
  if (owner == nullptr || !CanIndexInPlace(source, bindings, rules)) {
    bytes.reserve(source.input().bytes.size());  // Growing would copy it, and touch twice the memory.
    ASSIGN_OR_RETURN(counts, WriteSegment(source, bindings, rules, AppendingTo(bytes)));
    return Segment(bytes, held, 0);
  }
  held->second = owner;
  bytes.resize(source.input().bytes.size() % 8);  // The index is aligned as if it followed the input.
  ASSIGN_OR_RETURN(counts, IndexInPlace(source, bindings.front(), AppendingTo(bytes)));
  return Segment(source.input().bytes, bytes, held, 0);
}

// `owners` keep alive the bytes of each source, or are null.
absl::StatusOr<std::shared_ptr<const StoredTable>> ReadIntoMemory(const StoredTable& like,
                                                                  std::span<const RecordSource* const> sources,
                                                                  std::span<const std::shared_ptr<const void>> owners) {
  ASSIGN_OR_RETURN(const SchemaMatch match, SchemaMatch::Of(like.dataset(), sources, SchemaMatch::Purpose::kPredict));
  std::vector<Segment> segments;
  std::vector<CellCounts> counts;
  for (size_t index = 0; index < sources.size(); ++index) {
    const RecordSource& source = *sources[index];
    ASSIGN_OR_RETURN(Segment segment, ReadSegment(source, owners[index], match.bindings(index), match.RulesFor(source),
                                                  counts.emplace_back()));
    RETURN_IF_ERROR(CheckJoinedRows(*sources.front(), counts.front(), source, counts.back()));
    segments.push_back(std::move(segment));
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
  return ReadIntoMemory(like, std::array<const RecordSource*, 1>{source.get()},
                        std::array<std::shared_ptr<const void>, 1>{});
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
  std::vector<std::shared_ptr<const void>> owners;
  for (const auto& [part, bytes, owner] : files) {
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
    owners.push_back(file.decoded.empty() ? owner : nullptr);
  }
  return ReadIntoMemory(like, sources, owners);
}

}  // namespace akin
