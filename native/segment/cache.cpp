#include "segment/cache.h"

#include <algorithm>
#include <bit>

#include "lost.h"

namespace vocable {

// A word too long to keep has a size that no entry has, whatever its hash.
std::uint64_t WordCache::long_hash(std::string_view word) {
  return word.size() <= kMaxWordBytes ? hash_bytes(word) : 0;
}

void WordCache::grow() {
  const std::size_t size = *std::ranges::upper_bound(kSizes, entries_.size());
  const Table<Entry> old = std::exchange(entries_, Table<Entry>(size));
  shift_ = 64 - std::countr_zero(size);
  // Fresh memory costs as much as solving some thousands of words again, so a small job does without.
  grows_after_ = size == kSizes.back() ? SIZE_MAX : size < kSizes[2] ? 2 * size : size / 2;
  inserted_ = 0;
  for (const Entry& entry : old) {
    if (entry.key == Key{}) continue;
    Entry& placed = place(entry.key);
    placed = {entry.key, entry.ids, entry.count, entry.reach, entry.uses, placed.guest};
  }
}

void WordCache::forget_lost() {
  for (Entry& entry : entries_) {
    if (std::ranges::any_of(ids_of(entry), [](Id id) { return id < kLowestLostCharacter; })) entry = {};
  }
}

WordCache::Entry* WordCache::insert_in_arena(const Key& key, std::string_view word, std::span<const Id> ids,
                                             Reach reach) {
  if (word.size() > kMaxWordBytes || ids.size() > kMaxIds) return nullptr;
  if (arena_.size() > kMostArena) {
    for (Entry& entry : entries_) {
      if (!entry.is_inline()) entry = {};
    }
    arena_.clear();
  }
  Entry& entry = place(key);
  entry.ids.back() = Id(arena_.size());
  entry.count = std::uint8_t(ids.size() + kInArena);
  entry.reach = reach;
  arena_.append(ids.data(), ids.size());
  if (word.size() > kInlineBytes) {
    const std::size_t cells = (word.size() + sizeof(Id) - 1) / sizeof(Id);
    std::memcpy(arena_.room(cells), word.data(), word.size());
    arena_.grow_to(arena_.end() + cells);
  }
  return &entry;
}

}  // namespace vocable
