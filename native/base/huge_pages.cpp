#include "base/huge_pages.h"

#include <cstdint>
#include <cstdlib>
#include <new>

// The sanitizers only watch memory that comes from the allocator.
#if defined(__linux__) && !defined(VOCABLE_SANITIZED)
#define VOCABLE_HUGE_PAGES
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace vocable {

namespace {
constexpr std::align_val_t kCacheLine{64};
}

#ifdef VOCABLE_HUGE_PAGES

namespace {
constexpr std::size_t kHugePage = 2 << 20;
constexpr bool is_large(std::size_t bytes) { return bytes >= kHugePage / 4; }
constexpr std::size_t whole_pages(std::size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }
}  // namespace

void* allocate_table(std::size_t bytes) {
  if (!is_large(bytes)) return ::operator new(bytes, kCacheLine);
  // A huge page must be aligned, so map one more and cut off the ends.
  const std::size_t size = whole_pages(bytes);
  void* const mapped = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t skipped = (0 - reinterpret_cast<std::uintptr_t>(mapped)) % kHugePage;
  char* const table = static_cast<char*>(mapped) + skipped;
  if (skipped != 0) munmap(mapped, skipped);
  munmap(table + size, kHugePage - skipped);
  madvise(table, size, MADV_HUGEPAGE);
  return table;
}

void free_table(void* table, std::size_t bytes) {
  if (!is_large(bytes)) return ::operator delete(table, kCacheLine);
  munmap(table, whole_pages(bytes));
}

bool discard_pages(void* memory, std::size_t bytes) {
  const auto page = std::size_t(sysconf(_SC_PAGESIZE)), before = (0 - reinterpret_cast<std::uintptr_t>(memory)) % page;
  constexpr int kFreeLazily = 8;  // MADV_FREE, which the headers of an old glibc lack
  return bytes > before &&
         madvise(static_cast<char*>(memory) + before, (bytes - before) / page * page, kFreeLazily) == 0;
}

#else

void* allocate_table(std::size_t bytes) { return ::operator new(bytes, kCacheLine); }
void free_table(void* table, std::size_t) { ::operator delete(table, kCacheLine); }
bool discard_pages(void*, std::size_t) { return false; }
static constexpr bool is_large(std::size_t) { return false; }

#endif

ZeroedTable allocate_zeroed(std::size_t bytes) {
  void* const table = is_large(bytes) ? allocate_table(bytes) : std::calloc(bytes, 1);
  return table ? ZeroedTable(table, FreeZeroed{bytes}) : throw std::bad_alloc();
}

void FreeZeroed::operator()(void* table) const { is_large(bytes) ? free_table(table, bytes) : std::free(table); }

void* grow_block(void* block, std::size_t bytes) {
  void* const moved = std::realloc(block, bytes);
  if (moved == nullptr) throw std::bad_alloc();
  return moved;
}

}  // namespace vocable
