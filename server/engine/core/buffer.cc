#include "server/engine/core/buffer.h"

#include <sys/mman.h>

#include <new>

namespace akin {

std::shared_ptr<void> AllocateAligned(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kHugePage = 2 << 20;
  const bool huge = bytes >= kHugePage;
  const std::align_val_t alignment{huge ? kHugePage : kCacheLine};
  void* memory = ::operator new(bytes, alignment);
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);  // Only a hint, so a refusal is harmless.
  return {memory, [alignment](void* allocated) { ::operator delete(allocated, alignment); }};
}

}  // namespace akin
