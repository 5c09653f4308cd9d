#pragma once

#include <optional>
#include <string>

#include "server/datasets/stored_table.h"

namespace akin {

// An appended row whose id another row has.
struct RepeatedId {
  std::string id;
  RowIndex row = 0;  // Among the appended rows.
  RowIndex other_row = 0;
  bool other_is_stored = false;
};

// Nothing if the ids would still tell the rows apart, or if those of `stored` already do not. Both tables have the same
// id column. Missing ids repeat nothing. Reads each id once, and on success holds only a hash of each appended one.
std::optional<RepeatedId> FindRepeatedId(const StoredTable& stored, const StoredTable& appended);

}  // namespace akin
