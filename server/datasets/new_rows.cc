#include "server/datasets/new_rows.h"

#include <array>
#include <string>
#include <utility>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/readers/decoding.h"
#include "server/datasets/readers/typed_rows.h"
#include "server/datasets/schema_match.h"

namespace akin {
namespace {

absl::StatusOr<std::shared_ptr<const StoredTable>> ReadIntoMemory(const StoredTable& like, const RecordSource& source) {
  ASSIGN_OR_RETURN(const SchemaMatch match,
                   SchemaMatch::Of(like.dataset(), std::array{&source}, SchemaMatch::Purpose::kPredict));
  const auto bytes = std::make_shared<std::string>();
  ASSIGN_OR_RETURN(const CellCounts counts,
                   WriteSegment(source, match.bindings(0), match.RulesFor(source), AppendingTo(*bytes)));
  return std::make_shared<const StoredTable>(like.shared_dataset(), counts.rows, std::vector{Segment(*bytes, bytes, 0)},
                                             match.MissingCounts({&counts, 1}));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const StoredTable>> ReadNewRows(const StoredTable& like, const v1::Rows& rows) {
  std::string bytes;
  TypedRows typed;
  RETURN_IF_ERROR(typed.Add(rows, AppendingTo(bytes)));
  const Input input{.name = "The input", .bytes = bytes};
  ASSIGN_OR_RETURN(const std::unique_ptr<RecordSource> source, typed.Open(input));
  return ReadIntoMemory(like, *source);
}

absl::StatusOr<std::shared_ptr<const StoredTable>> ReadNewRows(const StoredTable& like, const v1::UploadPart& file,
                                                               std::string_view bytes) {
  RETURN_IF_ERROR(CheckFileOptions(file.options()));
  Input input{
      .name = NameOfPart(file, "The input"), .bytes = bytes, .options = file.options(), .schema = &like.dataset()};
  std::string decoded;
  RETURN_IF_ERROR(Decode(input, kAlwaysDecompressedBytes, [&](Decoder decode) {
    std::string next;
    RETURN_IF_ERROR(decode(AppendingTo(next)));
    input.bytes = decoded = std::move(next);
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(const std::unique_ptr<RecordSource> source, OpenFile(input));
  return ReadIntoMemory(like, *source);
}

}  // namespace akin
