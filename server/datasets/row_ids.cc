#include "server/datasets/row_ids.h"

#include <absl/container/flat_hash_map.h>

#include <functional>

#include "server/engine/core/parallel.h"

namespace akin {
namespace {

// A table's rows by their ids, up to the first that repeats one.
class IdIndex {
 public:
  explicit IdIndex(const StoredTable& table) : table_(table) {
    for (std::int64_t block = 0; block < BlockCount(table.rows()); ++block) {
      const RowRange range = BlockRange(block, table.rows());
      for (RowIndex next = range.first; const std::string& id : table.ReadStrings(*table.id_column(), range)) {
        const RowIndex row = next++;
        if (id.empty() || rows_by_hash_.try_emplace(std::hash<std::string>()(id), row).second) continue;
        if (const std::optional<RowIndex> other = Find(id)) {
          repeat_ = {.id = id, .row = row, .other_row = *other};
          return;
        }
      }
    }
  }

  const std::optional<RepeatedId>& repeat() const { return repeat_; }
  bool empty() const { return rows_by_hash_.empty(); }

  std::optional<RowIndex> Find(const std::string& id) const {
    const auto found = rows_by_hash_.find(std::hash<std::string>()(id));
    if (found == rows_by_hash_.end()) return std::nullopt;
    const bool same = table_.ReadStrings(*table_.id_column(), {found->second, 1}).front() == id;
    return same ? std::optional(found->second) : std::nullopt;
  }

 private:
  const StoredTable& table_;
  absl::flat_hash_map<size_t, RowIndex> rows_by_hash_;
  std::optional<RepeatedId> repeat_;
};

void KeepEarlier(std::optional<RepeatedId>& kept, const std::optional<RepeatedId>& other) {
  if (other && (!kept || other->row < kept->row)) kept = other;
}

}  // namespace

std::optional<RepeatedId> FindRepeatedId(const StoredTable& stored, const StoredTable& appended) {
  const IdIndex index(appended);
  if (index.empty()) return std::nullopt;
  const auto search = [&](RowRange range) {
    std::optional<RepeatedId> found;
    for (const std::string& id : stored.ReadStrings(*stored.id_column(), range)) {
      if (const std::optional<RowIndex> row = index.Find(id))
        KeepEarlier(found, RepeatedId{id, *row, range.first, true});
      ++range.first;
    }
    return found;
  };
  std::optional<RepeatedId> first = ReduceBlocks(stored.rows(), search, KeepEarlier);
  KeepEarlier(first, index.repeat());
  return first && !IdIndex(stored).repeat() ? first : std::nullopt;
}

}  // namespace akin
