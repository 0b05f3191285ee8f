// The ids of recent words. Each thread has its own. It starts small, grows to a fixed bound, and from then on
// forgets the less used. An entry is one cache line, which holds a word of up to 31 bytes and up to seven ids.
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

  struct alignas(64) Entry {
    Key key;
    // If they lie in the arena, the last of these says where. A long word follows them there.
    std::array<Id, kInlineIds> ids;
    std::uint8_t count;  // plus kInArena
    Reach reach;
    std::uint8_t uses;   // a bit for each; newcomers beside it wear them off
    std::uint8_t guest;  // a few bits of the hash of the word that waits next door, which spare a look there

    bool is_inline() const { return count < kInArena; }
    void count_use() { uses = std::uint8_t(2 * uses + 1); }
  };

  WordCache() { grow(); }

  // `word` is padded and not empty. Words of different `realm` (0 or 1) never meet.
  static Key key_of(std::string_view word, unsigned realm) {
    const Key key = word.size() <= kInlineBytes ? Wide(word.data()) | Wide(kZerosThenOnes.data() + 32 - word.size())
                                                : Wide::of(long_hash(word), word.size() | std::uint64_t{1} << 56);
    return realm == 0 ? key : ~key;
  }

  // Finds where a key most likely is, from its hash. Stays good until make_room() moves `entries`.
  struct Homes {
    Entry* entries;
    int shift;
    Entry& operator[](std::uint64_t hash) const { return entries[hash >> shift]; }
    Entry& next_door(const Entry& home) const { return entries[(&home - entries) ^ 1]; }
  };
  Homes homes() { return {entries_.data(), shift_}; }

  static bool may_be_guest(const Entry& home, const Key& key) { return home.guest == guest_tag(key); }

  // Copies the ids of an inline entry. `out` needs room for eight. Returns their end.
  static Id* use_inline(Entry& entry, Id* out) {
    std::memcpy(out, reinterpret_cast<const char*>(&entry) + sizeof(Key), 8 * sizeof(Id));
    entry.count_use();
    return out + entry.count;
  }

  Entry* find(const Key& key, std::string_view word) {
    Entry& entry = homes()[key.hash()];
    if (entry.key != key) {
      Entry& next_door = homes().next_door(entry);
      if (entry.guest != guest_tag(key) || next_door.key != key) return nullptr;
      std::swap(entry, next_door);
      next_door.guest = entry.guest;  // which belongs to the place, not the word
      entry.guest = guest_tag(next_door.key);
    }
    if (word.size() <= kInlineBytes) return &entry;
    return std::memcmp(ids_of(entry).data() + ids_of(entry).size(), word.data(), word.size()) == 0 ? &entry : nullptr;
  }

  void append(Entry& entry, Buffer<Id>& ids) const {
    if (entry.is_inline()) return ids.grow_to(use_inline(entry, ids.room(8)));
    entry.count_use();
    ids.append(ids_of(entry).data(), ids_of(entry).size());
  }

  // Grows if it is time to. That moves every entry, which insert() never does.
  void make_room() {
    if (inserted_ > grows_after_) [[unlikely]]
      grow();
  }
  // `ids` is padded. Returns the entry, or null if the word or its ids are too long.
  Entry* insert(const Key& key, std::string_view word, std::span<const Id> ids, Reach reach) {
    if (word.size() > kInlineBytes || ids.size() > kInlineIds) return insert_in_arena(key, word, ids, reach);
    Entry& entry = place(key);
    std::memcpy(entry.ids.data(), ids.data(), sizeof entry.ids);
    entry.count = std::uint8_t(ids.size());
    entry.reach = reach;
    return &entry;
  }
  void forget_lost();  // the words that hold a number which lasts only as long as its LostTexts

 private:
  static constexpr std::uint8_t kInArena = kMaxIds + 1;
  static constexpr std::size_t kMostArena = 1 << 18;
  static constexpr std::array<std::size_t, 4> kSizes = {1 << 10, 1 << 12, 1 << 15, 1 << 16};  // up to two huge pages
  static constexpr auto kZerosThenOnes = [] {
    std::array<std::uint8_t, 64> bytes{};
    for (int i = 32; i < 64; ++i) bytes[i] = 0xFF;
    return bytes;
  }();

  static std::uint8_t guest_tag(const Key& key) { return std::uint8_t(key.hash() >> 40); }
  static std::uint64_t long_hash(std::string_view word);
  std::span<const Id> ids_of(const Entry& entry) const {
    return {entry.is_inline() ? entry.ids.data() : &arena_[entry.ids.back()], std::size_t{entry.count} % kInArena};
  }

  // A new word takes the less used of two places: its home, or next door, from where find() moves it home.
  Entry& place(const Key& key) {
    Entry &home = homes()[key.hash()], &next_door = homes().next_door(home);
    const bool is_guest = next_door.uses < home.uses;
    Entry &entry = *(is_guest ? &next_door : &home), &other = *(is_guest ? &home : &next_door);
    home.guest = is_guest ? guest_tag(key) : home.guest;
    other.uses >>= other.uses > 1;
    entry.key = key;
    entry.uses = 0;
    ++inserted_;
    return entry;
  }
  Entry* insert_in_arena(const Key& key, std::string_view word, std::span<const Id> ids, Reach reach);
  void grow();

  Table<Entry> entries_;
  int shift_ = 0;
  std::size_t inserted_ = 0, grows_after_ = 0;
  Buffer<Id> arena_;
};

}  // namespace vocable
