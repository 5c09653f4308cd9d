#include "server/api/http/authority.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>

namespace akin::http {

Authority SplitAuthority(const std::string& text) {
  const size_t colon = text.ends_with(']') ? text.npos : text.rfind(':');
  std::string host = absl::AsciiStrToLower(text.substr(0, colon));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host, colon == text.npos ? "" : text.substr(colon + 1)};
}

bool NamesLoopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

}  // namespace akin::http
