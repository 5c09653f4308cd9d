#include "server/engine/core/container.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace akin {
namespace {

// The leading numbers of a file. "max" and -1 mean that there is no limit, and end the list.
std::vector<std::int64_t> NumbersIn(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::vector<std::int64_t> numbers;
  for (std::int64_t number = 0; stream >> number && number >= 0;) numbers.push_back(number);
  return numbers;
}

template <typename Number>
void Tighten(std::optional<Number>& limit, std::int64_t value) {
  limit = static_cast<Number>(std::min<std::int64_t>(limit.value_or(value), value));
}

void TightenByGroup(const std::filesystem::path& group, ContainerLimits& limits) {
  for (const char* const name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const std::int64_t bytes : NumbersIn(group / name)) Tighten(limits.memory_bytes, bytes);
  }
  std::vector<std::int64_t> quota_and_period;
  for (const char* const name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    std::ranges::copy(NumbersIn(group / name), std::back_inserter(quota_and_period));
  }
  if (quota_and_period.size() == 2 && quota_and_period[1] > 0) {
    Tighten(limits.cores,
            std::max<std::int64_t>(1, (quota_and_period[0] + quota_and_period[1] - 1) / quota_and_period[1]));
  }
}

}  // namespace

ContainerLimits ReadContainerLimits(const std::filesystem::path& root) {
  ContainerLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    // A container may have its own group mounted as the top one, so the walk starts there.
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    TightenByGroup(group, limits);
    for (const std::filesystem::path& step : std::filesystem::path(path).relative_path()) {
      TightenByGroup(group /= step, limits);
    }
  }
  return limits;
}

std::int64_t AvailableMemory() {
  const std::int64_t machine = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return std::min(machine, ReadContainerLimits().memory_bytes.value_or(machine));
}

std::int64_t MemoryInUse() {
  const std::vector<std::int64_t> pages = NumbersIn("/proc/self/statm");  // Size, resident, backed by files, ...
  return pages.size() < 3 ? 0 : (pages[1] - pages[2]) * sysconf(_SC_PAGESIZE);
}

}  // namespace akin
