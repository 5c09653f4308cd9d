#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/channel.h>
#include <grpcpp/support/channel_arguments.h>

#include <memory>
#include <string>

#include "client/connection.h"

namespace akin::client::internal {

// A channel with the options' TLS, whose every call carries their token unless it has an authorization of its own.
absl::StatusOr<std::shared_ptr<grpc::Channel>> MakeChannel(const std::string& address, const ConnectionOptions& options,
                                                           const grpc::ChannelArguments& arguments);

}  // namespace akin::client::internal
