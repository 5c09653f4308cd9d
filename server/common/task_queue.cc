#include "server/common/task_queue.h"

#include <sys/resource.h>
#include <unistd.h>

#include <utility>

namespace akin {

void TaskQueue::Add(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  tasks_.push_back(std::move(task));
  if (tasks_.size() > idle_threads_ && std::ssize(threads_) < max_threads_) threads_.emplace_back([this] { Work(); });
  changed_.notify_one();
}

void TaskQueue::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  std::vector<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  changed_.notify_all();
  for (std::thread& thread : threads) thread.join();
}

void TaskQueue::Work() {
  // On Linux each thread has a nice value of its own; the process id stands for the main thread.
  constexpr int kBackgroundNiceness = 10;
  if (priority_ == Priority::kBackground) {
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + kBackgroundNiceness);
  }
  while (true) {
    std::unique_lock lock(mutex_);
    ++idle_threads_;
    changed_.wait(lock, [&] { return stopped_ || !tasks_.empty(); });
    --idle_threads_;
    if (stopped_) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace akin
