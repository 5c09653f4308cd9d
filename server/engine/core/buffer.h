#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace akin {

// Uninitialized bytes, aligned for any vector.
std::shared_ptr<void> AllocateAligned(std::size_t bytes);

// An uninitialized array of plain values from AllocateAligned.
template <typename T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::int64_t size) : bytes_(AllocateAligned(size * sizeof(T))) {}
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  T* data() { return static_cast<T*>(bytes_.get()); }
  const T* data() const { return static_cast<const T*>(bytes_.get()); }

 private:
  std::shared_ptr<void> bytes_;
};

}  // namespace akin
