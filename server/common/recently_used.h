#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

namespace akin {

// Keeps the few values that were used last. Safe to use from many threads.
template <typename Key, typename Value>
class RecentlyUsed {
 public:
  using Pointer = std::shared_ptr<const Value>;

  explicit RecentlyUsed(size_t capacity) : capacity_(capacity) {}

  // Null if it is not kept.
  Pointer Find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->second;
  }

  void Keep(const Key& key, Pointer value) {
    const std::lock_guard lock(mutex_);
    entries_.remove_if([&](const Entry& entry) { return entry.first == key; });
    entries_.emplace_front(key, std::move(value));
    if (entries_.size() > capacity_) entries_.pop_back();
  }

  template <typename Predicate>
  void ForgetIf(const Predicate& holds_for_key) {
    const std::lock_guard lock(mutex_);
    entries_.remove_if([&](const Entry& entry) { return holds_for_key(entry.first); });
  }

 private:
  using Entry = std::pair<Key, Pointer>;

  const size_t capacity_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used comes first.
};

}  // namespace akin
