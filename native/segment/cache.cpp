#include "segment/cache.h"

#include <algorithm>
#include <bit>

#include "lost.h"

namespace vocable {

// A word too long to keep has a size that no entry has, whatever its hash.
std::uint64_t WordCache::long_hash(std::string_view word) {
  return word.size() <= kMaxWordBytes ? hash_bytes(word) : 0;
}

void WordCache::grow_to(std::size_t count) {
  const Table<Entry> old = std::exchange(entries_, Table<Entry>(count));
  shift_ = 64 - std::countr_zero(count);
  for (const Entry& entry : old) {
    if (entry.key != Key{}) place(entry);
  }
}

// A word has two places: its home, and next door. A newcomer to a taken home waits next door, and moves in
// when it comes again.
void WordCache::place(const Entry& entry) {
  const auto index = std::size_t(entry.key.hash() >> shift_);
  const bool is_taken = entries_[index].key != Key{};
  entries_[index ^ is_taken] = entry;
  if (is_taken) entries_[index].guest = guest_tag(entry.key);
}

void WordCache::forget(Flag flag) {
  for (Entry& entry : entries_) {
    if (entry.flags & flag) entry = {};
  }
}

void WordCache::insert(const Key& key, std::string_view word, std::span<const Id> ids, Reach reach) {
  if (word.size() > kMaxWordBytes || ids.size() > kMaxIds) return;
  if (entries_.size() < kSizes.back() && ++inserted_ > entries_.size() / 2)
    grow_to(*std::ranges::upper_bound(kSizes, entries_.size()));

  Entry entry{key, {}, std::uint8_t(ids.size()), reach, 0, 0};
  for (const Id id : ids) entry.flags |= id < kLowestLostCharacter ? kHoldsLost : 0;
  if (word.size() <= kInlineBytes && ids.size() <= kInlineIds) {
    std::copy(ids.begin(), ids.end(), entry.ids.begin());
    return place(entry);
  }
  if (arena_.size() > kMostArena) {
    forget(kInArena);
    arena_.clear();
  }
  entry.flags |= kInArena;
  entry.ids.back() = Id(arena_.size());
  arena_.append(ids.data(), ids.size());
  if (word.size() > kInlineBytes) {
    const std::size_t cells = (word.size() + sizeof(Id) - 1) / sizeof(Id);
    std::memcpy(arena_.room(cells), word.data(), word.size());
    arena_.grow_to(arena_.end() + cells);
  }
  place(entry);
}

}  // namespace vocable
