#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace akin {

// A kind of resource, whose members have names such as "jobs/12".
class Collection {
 public:
  constexpr explicit Collection(std::string_view noun) : noun_(noun) {}

  std::string Name(std::int64_t id) const;
  // Returns INVALID_ARGUMENT for a name of another kind, and NOT_FOUND for one that no member can have.
  absl::StatusOr<std::int64_t> Id(std::string_view name) const;
  absl::Status NotFound(std::int64_t id) const { return NotFound(Name(id)); }

 private:
  absl::Status NotFound(std::string_view name) const;

  std::string_view noun_;
};

inline constexpr Collection kDatasets("dataset");
inline constexpr Collection kJobs("job");
inline constexpr Collection kResults("result");
inline constexpr Collection kCampaigns("campaign");

// Returns INVALID_ARGUMENT if a text field is longer than its limit.
absl::Status CheckLength(std::string_view field, std::string_view text, size_t max_bytes);

// Request ids, annotators and display names are at most this long.
inline constexpr size_t kMaxNameBytes = 256;

}  // namespace akin
