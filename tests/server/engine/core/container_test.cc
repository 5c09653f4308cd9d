#include "server/engine/core/container.h"

#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "tests/support/scratch_directory.h"

namespace akin {
namespace {

ContainerLimits LimitsGiven(const std::map<std::string, std::string>& files) {
  const ScratchDirectory root;
  for (const auto& [name, text] : files) {
    create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text << "\n";
  }
  return ReadContainerLimits(root.path());
}

TEST(ContainerTest, TheTightestOfAGroupAndItsParentsCounts) {
  const ContainerLimits limits = LimitsGiven({{"proc/self/cgroup", "0::/pod/server"},
                                              {"sys/fs/cgroup/pod/memory.max", "1000"},
                                              {"sys/fs/cgroup/pod/cpu.max", "max 100000"},
                                              {"sys/fs/cgroup/pod/server/memory.max", "max"},
                                              {"sys/fs/cgroup/pod/server/cpu.max", "250000 100000"}});
  EXPECT_EQ(limits.memory_bytes, 1000);
  EXPECT_EQ(limits.cores, 3);
}

TEST(ContainerTest, VersionOneIsReadWhereTheGroupIsMountedAsTheTop) {
  const ContainerLimits limits = LimitsGiven({{"proc/self/cgroup", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a"},
                                              {"sys/fs/cgroup/memory/memory.limit_in_bytes", "4096"},
                                              {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000"},
                                              {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(limits.memory_bytes, 4096);
  EXPECT_EQ(limits.cores, 1);
}

TEST(ContainerTest, NoQuotaIsNoLimit) {
  const ContainerLimits limits = LimitsGiven({{"proc/self/cgroup", "1:cpu:/"},
                                              {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                                              {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(limits.memory_bytes, std::nullopt);
  EXPECT_EQ(limits.cores, std::nullopt);
}

}  // namespace
}  // namespace akin
