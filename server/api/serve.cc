#include "server/api/serve.h"

#include <spdlog/spdlog.h>

#include <new>

#include "proto/status/grpc.h"

namespace akin {

grpc::Status Serve(grpc::ServerContextBase* context, absl::FunctionRef<absl::Status(const Call&)> logic) {
  const Call call{.deadline = context->deadline(), .cancelled = [context] { return context->IsCancelled(); }};
  absl::Status status;
  try {
    status = logic(call);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("The call needs more memory than the server has.");
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  if (absl::IsInternal(status) || absl::IsDataLoss(status)) spdlog::error("{}", status.ToString());
  return ToGrpc(status);
}

}  // namespace akin
