#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>

namespace akin {

// A thread that calls `tick` after each `interval`, until it is destroyed or assigned to.
inline std::jthread StartTicker(std::chrono::milliseconds interval, std::function<void()> tick) {
  return std::jthread([interval, tick = std::move(tick)](const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) tick();
  });
}

}  // namespace akin
