#pragma once

#include <fmt/core.h>
#include <sys/types.h>

#include <cstdint>
#include <fstream>
#include <string>

namespace akin {

// A size from a process's /proc status, such as "RssAnon:", in bytes.
inline std::int64_t ProcessMemory(pid_t process, std::string_view field) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string word; status >> word && word != field;) {
  }
  std::int64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

}  // namespace akin
