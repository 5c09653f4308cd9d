#include "server/worker/workplace.h"

#include <fmt/core.h>

#include <new>
#include <utility>

namespace akin {

absl::Status Workplace::Supervise(const std::stop_token& stop, Run::Reporter reporter,
                                  absl::FunctionRef<absl::Status(Run&)> work) const {
  MemoryBudget::Reservation reservation(memory, 0);
  Run run([&] { return stop.stop_requested() || reservation.Overrun(); }, std::move(reporter));
  absl::Status status;
  bool out_of_memory = false;
  try {
    status = work(run);
  } catch (const std::bad_alloc&) {
    out_of_memory = true;
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  if (out_of_memory || (!status.ok() && reservation.Overrun())) {
    status = absl::ResourceExhaustedError(
        "The job was stopped for lack of memory. Give workers more, or more ranks, or use --method partial-merge.");
  }
  if (!absl::IsResourceExhausted(status) && !absl::IsInternal(status)) return status;
  return {status.code(), fmt::format("On the worker {}: {}", name, std::string(status.message()))};
}

}  // namespace akin
