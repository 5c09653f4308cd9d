#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace akin {

// The processes that mpirun has started together. For one thread at a time. A rank that waits uses next to no processor
// time. Nothing here fails: if a rank dies, mpirun ends them all.
class World {
 public:
  // Null unless mpirun has started this process among others. FAILED_PRECONDITION if it has, and MPI is not built in.
  static absl::StatusOr<std::unique_ptr<World>> Join();
  virtual ~World() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  virtual void Send(int rank, std::string_view bytes) = 0;
  virtual std::string Receive(int rank) = 0;
  // Every rank's bytes, or nothing if any rank gave none. Throws on every rank if they pass 2 GiB in all.
  virtual std::optional<std::vector<std::string>> AllGather(std::optional<std::string_view> bytes) = 0;
  // Waits for every rank to call it. If a process exits without, mpirun ends the others and reports a failure.
  virtual void Finish() = 0;
};

}  // namespace akin
