#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <utility>

namespace akin {

// Makes a test that takes a system call cheap enough for inner loops. Safe to use from many threads.
class SlowCheck {
 public:
  explicit SlowCheck(std::function<bool()> test) : test_(std::move(test)) {}

  // True from the first time that the test is. It is made at most every 2 ms.
  bool Holds() {
    constexpr std::chrono::milliseconds kInterval(2);
    const auto now = std::chrono::steady_clock::now();
    if (now >= next_look_.load(std::memory_order_relaxed)) {
      next_look_.store(now + kInterval, std::memory_order_relaxed);
      if (test_()) held_ = true;
    }
    return held_;
  }

  // Whether Holds has returned true.
  bool held() const { return held_; }

 private:
  const std::function<bool()> test_;
  std::atomic<bool> held_ = false;
  std::atomic<std::chrono::steady_clock::time_point> next_look_;
};

}  // namespace akin
