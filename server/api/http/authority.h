#pragma once

#include <string>

namespace akin::http {

// The parts of HOST or HOST:PORT.
struct Authority {
  std::string host;  // In lower case, without brackets.
  std::string port;
};

Authority SplitAuthority(const std::string& text);

// `host` is as in an Authority.
bool NamesLoopback(const std::string& host);

}  // namespace akin::http
