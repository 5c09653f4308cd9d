#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <stdexcept>
#include <string>
#include <thread>

#include "client/descriptor.h"

namespace akin::client {

// Forwards loopback connections to a test's server, one at a time, and cuts each once the client has sent enough.
class FlakyProxy {
 public:
  FlakyProxy(const std::string& server_address, int64_t bytes_per_connection) {
    sockaddr_in own = Loopback(0);
    socklen_t size = sizeof(own);
    if (bind(listener_.number(), Generic(own), size) != 0 || listen(listener_.number(), 4) != 0) {
      throw std::runtime_error("the proxy cannot listen");
    }
    getsockname(listener_.number(), Generic(own), &size);
    address_ = "127.0.0.1:" + std::to_string(ntohs(own.sin_port));
    const int port = std::stoi(server_address.substr(server_address.rfind(':') + 1));
    thread_ = std::jthread([this, port, bytes_per_connection](const std::stop_token& stop) {
      while (AwaitInput(listener_.number(), stop).ok()) Forward(Loopback(port), bytes_per_connection, stop);
    });
  }

  const std::string& address() const { return address_; }

 private:
  static sockaddr_in Loopback(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }
  static sockaddr* Generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

  void Forward(sockaddr_in target, int64_t allowance, const std::stop_token& stop) const {
    const Descriptor client(accept(listener_.number(), nullptr, nullptr));
    const Descriptor server(socket(AF_INET, SOCK_STREAM, 0));
    if (connect(server.number(), Generic(target), sizeof(target)) != 0) return;
    std::array<pollfd, 2> ends = {{{client.number(), POLLIN}, {server.number(), POLLIN}}};
    std::array<char, 1 << 16> buffer{};
    while (allowance > 0 && !stop.stop_requested()) {
      if (poll(ends.data(), ends.size(), 50) <= 0) continue;
      const int from = ends[1].revents != 0 ? 1 : 0;
      const ssize_t count = recv(ends[from].fd, buffer.data(), buffer.size(), 0);
      if (count <= 0 || send(ends[1 - from].fd, buffer.data(), count, MSG_NOSIGNAL) != count) return;
      if (from == 0) allowance -= count;
    }
  }

  Descriptor listener_{socket(AF_INET, SOCK_STREAM, 0)};
  std::string address_;
  std::jthread thread_;
};

}  // namespace akin::client
