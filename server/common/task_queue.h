#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace akin {

// Threads that run tasks which may block, first come first served. Safe to use from many threads.
class TaskQueue {
 public:
  // Background threads yield the processor to calls, so that a job never makes an annotator wait.
  enum class Priority : std::uint8_t { kInteractive, kBackground };

  // Threads start as they are needed.
  TaskQueue(int max_threads, Priority priority) : max_threads_(max_threads), priority_(priority) {}
  ~TaskQueue() { Stop(); }

  void Add(std::function<void()> task);
  // Waits for the running tasks, and drops the others and any that are added later.
  void Stop();

 private:
  void Work();

  const int max_threads_;
  const Priority priority_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  size_t idle_threads_ = 0;
  bool stopped_ = false;
};

}  // namespace akin
