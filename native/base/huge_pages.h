// Memory for large tables that are read at random. With 4 KiB pages nearly every look-up in them misses the
// TLB, which in a virtual machine costs more than the look-up, so they ask for huge pages where there are any.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#if defined(_MSC_VER) && defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace vocable {

void* allocate_table(std::size_t bytes);  // aligned to a cache line; throws std::bad_alloc
void free_table(void* table, std::size_t bytes);
// As realloc(), but throws std::bad_alloc. It asks for no huge pages: where a virtual machine gives its free ones back
// to its host, their first touch made a large batch take twice as long.
void* grow_block(void* block, std::size_t bytes);
// Lets the system take these bytes' pages whenever it needs them, with what they hold. Returns whether it can.
bool discard_pages(void* memory, std::size_t bytes);

struct FreeZeroed {
  std::size_t bytes = 0;
  void operator()(void* table) const;
};
using ZeroedTable = std::unique_ptr<void, FreeZeroed>;
ZeroedTable allocate_zeroed(std::size_t bytes);  // a large one takes memory only where it is written

template <class T>
struct HugePageAllocator {
  using value_type = T;
  HugePageAllocator() = default;
  template <class U>
  HugePageAllocator(const HugePageAllocator<U>&) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_table(count * sizeof(T))); }
  void deallocate(T* table, std::size_t count) { free_table(table, count * sizeof(T)); }
  bool operator==(const HugePageAllocator&) const = default;
};

template <class T>
using HugePageVector = std::vector<T, HugePageAllocator<T>>;

inline void prefetch([[maybe_unused]] const void* at) {
#if defined(__GNUC__)
  __builtin_prefetch(at);
  __asm__ volatile("");  // or GCC drops a loop or function that does nothing else
#elif defined(_M_X64)
  _mm_prefetch(static_cast<const char*>(at), _MM_HINT_T0);
#endif
}

}  // namespace vocable
