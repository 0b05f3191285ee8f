// The ids of recent words. Each thread has its own. It starts small, grows to a fixed bound, and from then on
// forgets. An entry is one cache line, which holds a word of up to 31 bytes and up to seven ids.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "buffer.h"
#include "hash.h"
#include "segment/model.h"
#include "simd.h"
#include "tables.h"

namespace vocable {

class WordCache {
 public:
  static constexpr std::size_t kInlineBytes = 31, kInlineIds = 7, kMaxWordBytes = 96, kMaxIds = 127;

  // A short word, filled out with 0xFF, which no text holds; or a long word's hash and size. Never all zeros.
  using Key = Wide;

  // kHoldsLost: one of the ids is a number that lasts only as long as its LostTexts.
  enum Flag : std::uint8_t { kHoldsLost = 1, kInArena = 2 };

  struct alignas(64) Entry {
    Key key;
    // With kInArena, the last of these says where in the arena the ids lie, and after them a long word.
    std::array<Id, kInlineIds> ids;
    std::uint8_t count;
    Reach reach;
    std::uint8_t flags;
    std::uint8_t guest;  // a few bits of the hash of the word that waits next door, which spare a look there
  };

  WordCache() { grow_to(kSizes[0]); }

  // `word` is padded and not empty. Words of different `realm` (0 or 1) never meet.
  static Key key_of(std::string_view word, unsigned realm) {
    const Key key = word.size() <= kInlineBytes ? Wide(word.data()) | Wide(kZerosThenOnes.data() + 32 - word.size())
                                                : Wide::of(long_hash(word), word.size() | std::uint64_t{1} << 56);
    return realm == 0 ? key : ~key;
  }

  // Finds where a key most likely is, from its hash. Stays good until an insert() moves `entries`.
  struct Homes {
    const Entry* entries;
    int shift;
    const Entry& operator[](std::uint64_t hash) const { return entries[hash >> shift]; }
  };
  Homes homes() const { return {entries_.data(), shift_}; }

  // Copies the ids of an entry that is not in the arena. `out` needs room for eight. Returns their end.
  static Id* copy_inline(const Entry& entry, Id* out) {
    std::memcpy(out, reinterpret_cast<const char*>(&entry) + sizeof(Key), 8 * sizeof(Id));
    return out + entry.count;
  }

  const Entry* find(const Key& key, std::string_view word) {
    const std::size_t index = std::size_t(key.hash() >> shift_);
    Entry& entry = entries_[index];
    if (entry.key != key) {
      if (entry.guest != guest_tag(key) || entries_[index ^ 1].key != key) return nullptr;
      std::swap(entry, entries_[index ^ 1]);
      entry.guest = guest_tag(entries_[index ^ 1].key);
    }
    return word.size() <= kInlineBytes ||
                   std::memcmp(&arena_[entry.ids.back() + entry.count], word.data(), word.size()) == 0
               ? &entry
               : nullptr;
  }

  void append(const Entry& entry, Buffer<Id>& ids) const {
    if (entry.flags & kInArena) return ids.append(&arena_[entry.ids.back()], entry.count);
    ids.grow_to(copy_inline(entry, ids.room(8)));
  }

  // Does nothing if the word or its ids are too long.
  void insert(const Key& key, std::string_view word, std::span<const Id> ids, Reach reach);
  void forget(Flag flag);  // the words that have it

 private:
  static constexpr std::size_t kMostArena = 1 << 18;
  static constexpr std::array<std::size_t, 4> kSizes = {1 << 10, 1 << 12, 1 << 15, 1 << 16};  // up to two huge pages
  static constexpr auto kZerosThenOnes = [] {
    std::array<std::uint8_t, 64> bytes{};
    for (int i = 32; i < 64; ++i) bytes[i] = 0xFF;
    return bytes;
  }();

  static std::uint8_t guest_tag(const Key& key) { return std::uint8_t(key.hash() >> 40); }
  static std::uint64_t long_hash(std::string_view word);
  void grow_to(std::size_t count);
  void place(const Entry& entry);

  Table<Entry> entries_;
  int shift_ = 0;
  std::size_t inserted_ = 0;
  Buffer<Id> arena_;
};

}  // namespace vocable
