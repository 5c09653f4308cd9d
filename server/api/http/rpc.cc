#include "server/api/http/rpc.h"

#include <fmt/core.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <chrono>
#include <utility>

#include "proto/status/grpc.h"

namespace akin::http {
namespace {

grpc::ByteBuffer BufferOf(const std::string& message) {
  const grpc::Slice slice(message);
  return {&slice, 1};
}

}  // namespace

struct Rpc::State {
  struct Operation {
    bool pending = false;
    bool ok = true;

    // The tag to start it with.
    void* Begin() {
      pending = true;
      return this;
    }
  };

  // Starts the call if need be, and returns whether it takes more messages.
  bool Open() {
    if (std::exchange(started, true)) return writing.ok;
    stream->StartCall(writing.Begin());
    Await(writing);
    stream->Read(&response, reading.Begin());
    return writing.ok;
  }

  bool Await(const Operation& awaited) {
    while (awaited.pending) {
      void* tag = nullptr;
      bool ok = false;
      const auto next_look = std::chrono::system_clock::now() + std::chrono::milliseconds(200);
      if (queue.AsyncNext(&tag, &ok, next_look) == grpc::CompletionQueue::GOT_EVENT) {
        *static_cast<Operation*>(tag) = {.ok = ok};
      } else if (abandoned()) {
        context.TryCancel();
        gave_up = true;
      }
    }
    return awaited.ok;
  }

  std::function<bool()> abandoned;
  bool gave_up = false;
  // Declared, and so destroyed, in the order that gRPC needs.
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
  grpc::ByteBuffer response;
  Operation writing;
  // A read is under way from the start, so that an early reply is noticed between writes.
  Operation reading;
  bool started = false;
  bool finished = false;
};

Rpc::Rpc(const std::shared_ptr<grpc::Channel>& channel, const MethodDescriptor& method,
         const std::string& authorization, std::function<bool()> abandoned)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.abandoned = std::move(abandoned);
  if (!authorization.empty()) state.context.AddMetadata("authorization", authorization);
  const std::string path = fmt::format("/{}/{}", method.service()->full_name(), method.name());
  state.stream = grpc::GenericStub(channel).PrepareCall(&state.context, path, &state.queue);
}

Rpc::~Rpc() {
  if (state_->started && !state_->finished) {
    state_->context.TryCancel();
    Finish().IgnoreError();
  }
  state_->queue.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; state_->queue.Next(&tag, &ok);) {
  }
}

bool Rpc::Write(const std::string& message) {
  if (!state_->Open() || !state_->reading.pending) return false;
  state_->stream->Write(BufferOf(message), state_->writing.Begin());
  return state_->Await(state_->writing) && state_->reading.pending;
}

void Rpc::EndWrites() {
  if (!state_->Open()) return;
  state_->stream->WritesDone(state_->writing.Begin());
  state_->Await(state_->writing);
}

void Rpc::WriteLast(const std::string& message) {
  if (!state_->Open()) return;
  state_->stream->WriteLast(BufferOf(message), {}, state_->writing.Begin());
  state_->Await(state_->writing);
}

std::optional<std::string> Rpc::Read() {
  if (!state_->Await(state_->reading)) return std::nullopt;
  grpc::Slice whole;
  state_->response.DumpToSingleSlice(&whole);
  std::string message(whole.begin(), whole.end());
  state_->stream->Read(&state_->response, state_->reading.Begin());
  return message;
}

absl::Status Rpc::Finish() {
  while (Read()) {
  }
  grpc::Status status;
  state_->stream->Finish(&status, state_->reading.Begin());
  state_->Await(state_->reading);
  state_->finished = true;
  // A caller who has hung up hears nothing, so this is for one whose call the gateway's end has cut off.
  if (state_->gave_up && !status.ok()) return absl::UnavailableError("The server is stopping. Repeat the call.");
  return FromGrpc(status);
}

}  // namespace akin::http
