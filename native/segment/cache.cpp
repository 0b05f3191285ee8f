#include "segment/cache.h"

#include <bit>

namespace vocable {

// A word too long to keep gets a key that no entry has.
WordCache::Key WordCache::long_key_of(std::string_view word, unsigned realm) {
  return word.size() <= kMaxWordBytes ? Key{{hash_bytes(word), 0, 0, tag_of(word, realm)}} : Key{{1, 0, 0, 0}};
}

void WordCache::grow_to(std::size_t count) {
  const Table<Entry> old = std::exchange(entries_, Table<Entry>(count));
  shift_ = 64 - std::countr_zero(count);
  for (const Entry& entry : old) {
    if (entry.key.parts[3] != 0) place(entry);
  }
}

// A word has two places: its home, and next door. A newcomer to a taken home waits next door, and moves in
// when it comes again.
void WordCache::place(const Entry& entry) {
  const auto index = std::size_t(entry.key.hash() >> shift_);
  entries_[index ^ (entries_[index].key.parts[3] != 0)] = entry;
}

void WordCache::insert(const Key& key, std::string_view word, std::span<const Id> ids, Reach reach, bool is_lossy) {
  if (word.size() > kMaxWordBytes || ids.size() > kMaxIds) return;
  if (entries_.size() < kMostEntries && ++inserted_ > entries_.size() / 2) grow_to(entries_.size() < kMostEntries / 16 ? entries_.size() * 4 : kMostEntries);
  const bool in_arena = word.size() > kInlineBytes || ids.size() > kInlineIds;
  if (in_arena && arena_.size() > kMostArena) {
    for (Entry& entry : entries_) {
      if (entry.in_arena) entry = {};
    }
    arena_.clear();
  }

  Entry entry{key, {Id(arena_.size())}, std::uint8_t(ids.size()), reach, is_lossy, in_arena};
  if (!in_arena) std::copy(ids.begin(), ids.end(), entry.ids.begin());
  if (in_arena) arena_.append(ids.data(), ids.size());
  if (word.size() > kInlineBytes) {
    const std::size_t room = (word.size() + sizeof(Id) - 1) / sizeof(Id);
    std::memcpy(arena_.room(room), word.data(), word.size());
    arena_.grow_to(arena_.end() + room);
  }
  place(entry);
}

}  // namespace vocable
