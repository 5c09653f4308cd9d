#include "server/api/http/connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

namespace akin::http {
namespace {

constexpr size_t kPieceBytes = 64 << 10;
constexpr std::chrono::seconds kPatience(30);

}  // namespace

Connection::Connection(int socket, SSL_CTX* tls, const std::atomic<Clock::time_point>& cutoff)
    : socket_(socket), io_(BIO_new_socket(socket, BIO_CLOSE)), cutoff_(cutoff), buffer_(kPieceBytes, '\0') {
  BIO_socket_nbio(socket, 1);
  if (tls != nullptr) io_ = BIO_push(BIO_new_ssl(tls, /*client=*/0), io_);
}

// Closing a socket with unread input resets it, and the caller could lose the response that says why.
Connection::~Connection() {
  BIO_ssl_shutdown(io_);
  shutdown(socket_, SHUT_WR);
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
  pollfd input{.fd = socket_, .events = POLLIN};
  while (Clock::now() < deadline && poll(&input, 1, /*timeout=*/100) == 1 &&
         recv(socket_, buffer_.data(), buffer_.size(), 0) > 0) {
  }
  BIO_free_all(io_);
}

bool Connection::AwaitRequest(Clock::duration idle_time, absl::FunctionRef<bool()> give_up) {
  return !unread_.empty() || BIO_pending(io_) > 0 || Await(POLLIN, Clock::now() + idle_time, give_up);
}

void Connection::ExpectMore() {
  allowance_ = kPieceBytes;
  read_deadline_ = Clock::now() + kPatience;
}

std::string_view Connection::Read(size_t size) {
  if (unread_.empty() && !Fill()) return {};
  const std::string_view bytes = unread_.substr(0, std::min(size, allowance_));
  unread_.remove_prefix(bytes.size());
  allowance_ -= bytes.size();
  constexpr size_t kRemembered = 4;
  last_read_ += bytes.substr(bytes.size() - std::min(bytes.size(), kRemembered));
  last_read_.erase(0, last_read_.size() - std::min(last_read_.size(), kRemembered));
  return bytes;
}

bool Connection::Fill() {
  while (Clock::now() < cutoff_.load()) {
    ERR_clear_error();
    if (size_t count = 0; BIO_read_ex(io_, buffer_.data(), buffer_.size(), &count) == 1) {
      unread_ = {buffer_.data(), count};
      return true;
    }
    if (!AwaitRetry(read_deadline_)) break;
  }
  return false;
}

bool Connection::Write(std::string_view bytes) {
  while (!bytes.empty() && Clock::now() < cutoff_.load()) {
    ERR_clear_error();
    if (size_t count = 0; BIO_write_ex(io_, bytes.data(), bytes.size(), &count) == 1) {
      bytes.remove_prefix(count);
    } else if (!AwaitRetry(Clock::now() + kPatience)) {
      break;
    }
  }
  return bytes.empty();
}

bool Connection::Abandoned() const {
  pollfd state{.fd = socket_, .events = POLLRDHUP};
  return Clock::now() >= cutoff_.load() || poll(&state, 1, 0) == 1;
}

bool Connection::AwaitRetry(Clock::time_point deadline) {
  return BIO_should_retry(io_) && Await(BIO_should_write(io_) ? POLLOUT : POLLIN, deadline, [] { return false; });
}

bool Connection::Await(short events, Clock::time_point deadline, absl::FunctionRef<bool()> give_up) const {
  pollfd state{.fd = socket_, .events = events};
  while (Clock::now() < std::min(deadline, cutoff_.load())) {
    if (poll(&state, 1, /*timeout=*/200) == 1) return true;
    if (give_up()) break;
  }
  return false;
}

}  // namespace akin::http
