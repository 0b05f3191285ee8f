#include "segment/cache.h"

#include <algorithm>
#include <bit>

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

void WordCache::store(std::string_view bytes) {
  std::memcpy(arena_.room(cells(bytes.size())), bytes.data(), bytes.size());
  arena_.grow_to(arena_.end() + cells(bytes.size()));
}

void WordCache::insert(const Key& key, std::string_view word, std::span<const Id> all_ids, std::size_t first,
                       std::span<const Loss> losses, Reach reach) {
  const std::span<const Id> ids = all_ids.subspan(first);
  if (word.size() > kMaxWordBytes || ids.size() > kMaxIds) return;
  if (entries_.size() < kSizes.back() && ++inserted_ > entries_.size() / 2)
    grow_to(*std::ranges::upper_bound(kSizes, entries_.size()));
  if (arena_.size() > kMostArena) {
    for (Entry& entry : entries_) {
      if (entry.flags != 0) entry = {};
    }
    arena_.clear();
  }

  const bool is_lossy = !losses.empty(), in_arena = word.size() > kInlineBytes || ids.size() + is_lossy > kInlineIds;
  Entry entry{key, {}, std::uint8_t(ids.size()), reach, std::uint8_t(is_lossy * kLossy | in_arena * kInArena), 0};
  entry.ids.back() = Id(arena_.size());
  in_arena ? arena_.append(ids.data(), ids.size()) : void(std::copy(ids.begin(), ids.end(), entry.ids.begin()));
  if (word.size() > kInlineBytes) store(word);
  if (is_lossy) arena_.push_back(Id(losses.size()));
  for (const Loss& loss : losses) {
    arena_.push_back(Id(loss.position - first));
    arena_.push_back(Id(loss.text.size()));
    store(loss.text);
  }
  place(entry);
}

void WordCache::append_losses(const Entry& entry, std::size_t word_size, std::size_t first,
                              std::vector<Loss>& losses) const {
  const Id* at = &arena_[entry.ids.back()] + (entry.flags & kInArena ? entry.count : 0) +
                 (word_size > kInlineBytes ? cells(word_size) : 0);
  for (Id left = *at++; left > 0; --left) {
    const auto position = std::size_t(at[0]), size = std::size_t(at[1]);
    losses.push_back({std::string(reinterpret_cast<const char*>(at + 2), size), first + position});
    at += 2 + cells(size);
  }
}

}  // namespace vocable
