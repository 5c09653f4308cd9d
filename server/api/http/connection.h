#pragma once

#include <absl/functional/function_ref.h>
#include <openssl/types.h>

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>

namespace akin::http {

// One caller's socket, plain or with TLS. Every wait and every read has a bound.
class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  // Owns `socket`. `tls` may be null. From `cutoff` on, which may be brought forward, nothing is read or written.
  Connection(int socket, SSL_CTX* tls, const std::atomic<Clock::time_point>& cutoff);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  int socket() const { return socket_; }

  // Waits for the first byte of a request, for `idle_time` or until `give_up`.
  bool AwaitRequest(Clock::duration idle_time, absl::FunctionRef<bool()> give_up);
  // Lets Read take the head of a request, or the next piece of its body: 64 KiB within 30 seconds.
  void ExpectMore();
  // Up to `size` bytes. Empty once the input has ended, or is more or later than expected.
  std::string_view Read(size_t size);
  // Whether what has been read ends as a body in chunks must.
  bool AtBlankLine() const { return last_read_ == "\r\n\r\n"; }
  bool Write(std::string_view bytes);
  bool Abandoned() const;

 private:
  bool Fill();
  // After a read or write has failed: waits until it is worth repeating, if it ever is.
  bool AwaitRetry(Clock::time_point deadline);
  bool Await(short events, Clock::time_point deadline, absl::FunctionRef<bool()> give_up) const;

  int socket_;
  BIO* io_;
  const std::atomic<Clock::time_point>& cutoff_;
  std::string buffer_;
  std::string_view unread_;
  std::string last_read_;
  size_t allowance_ = 0;
  Clock::time_point read_deadline_;
};

}  // namespace akin::http
