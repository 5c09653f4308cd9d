#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace akin {

// What this process's control groups allow it, which in a container is less than the machine has.
struct ContainerLimits {
  std::optional<std::int64_t> memory_bytes;
  // The CPU quota, rounded up.
  std::optional<int> cores;
};

// Reads versions 1 and 2 of cgroups. `root` holds proc/ and sys/.
ContainerLimits ReadContainerLimits(const std::filesystem::path& root = "/");

// The container's limit, or the machine's memory if that is less.
std::int64_t AvailableMemory();

// What this process holds in memory, apart from mapped files, which the system can drop.
std::int64_t MemoryInUse();

}  // namespace akin
