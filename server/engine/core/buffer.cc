#include "server/engine/core/buffer.h"

#include <new>

namespace akin {

// Huge pages are not asked for: in a virtual machine their first touch can cost five times that of small ones.
std::shared_ptr<void> AllocateAligned(std::size_t bytes) {
  static constexpr std::align_val_t kCacheLine{64};
  return {::operator new(bytes, kCacheLine), [](void* memory) { ::operator delete(memory, kCacheLine); }};
}

}  // namespace akin
