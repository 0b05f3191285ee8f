// The ids of recent words. Each thread has its own. It starts small, grows to a fixed bound, and from then on
// forgets. An entry is one cache line, which holds a word of up to 31 bytes and up to seven ids.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "buffer.h"
#include "hash.h"
#include "segment/model.h"
#include "tables.h"

namespace vocable {

// Text that got the unknown id, or none.
struct Loss {
  std::string text;
  std::size_t position;  // among the ids: of the unknown id, or of the id after the dropped text
};

class WordCache {
 public:
  static constexpr std::size_t kInlineBytes = 31, kInlineIds = 7, kMaxWordBytes = 96, kMaxIds = 127;

  struct Key {
    // A short word, padded with zeros; or a long word's hash. The last byte is the size and the realm.
    std::array<std::uint64_t, 4> parts;

    bool operator==(const Key& other) const {
      return ((parts[0] ^ other.parts[0]) | (parts[1] ^ other.parts[1]) | (parts[2] ^ other.parts[2]) |
              (parts[3] ^ other.parts[3])) == 0;
    }
    std::uint64_t hash() const {
      return (parts[0] + std::rotl(parts[2], 29)) * 0x9E3779B97F4A7C15u +
             (parts[1] + std::rotl(parts[3], 8)) * 0xC2B2AE3D27D4EB4Fu;
    }
  };

  struct alignas(64) Entry {
    Key key;
    // What does not fit lies in the arena, and the last of these says where: the ids if `in_arena`, then a long
    // word, then any losses.
    std::array<Id, kInlineIds> ids;
    std::uint8_t count;
    Reach reach;
    bool is_lossy;
    bool in_arena;
  };

  WordCache() { grow_to(kFirstEntries); }

  // `word` is padded and not empty. Words of different `realm` (0 or 1) never meet.
  static Key key_of(std::string_view word, unsigned realm) {
    if (word.size() > kInlineBytes) [[unlikely]]
      return long_key_of(word, realm);
    const std::uint8_t* mask = kOnesThenZeros.data() + 32 - word.size();
    Key key;
    for (int i = 0; i < 4; ++i)
      key.parts[i] = load<std::uint64_t>(word.data() + 8 * i) & load<std::uint64_t>(mask + 8 * i);
    key.parts[3] |= tag_of(word, realm);
    return key;
  }

  // Where the key most likely is. Stays good until the next find() or insert().
  const Entry& home(const Key& key) const { return entries_[key.hash() >> shift_]; }

  // Copies the ids of an entry that is not in the arena. `out` needs room for eight. Returns their end.
  static Id* copy_inline(const Entry& entry, Id* out) {
    std::memcpy(out, reinterpret_cast<const char*>(&entry) + sizeof(Key), 8 * sizeof(Id));
    return out + entry.count;
  }

  const Entry* find(const Key& key, std::string_view word) {
    const std::size_t index = std::size_t(key.hash() >> shift_);
    Entry& entry = entries_[index];
    if (!(entry.key == key)) {
      if (!(entries_[index ^ 1].key == key)) return nullptr;
      std::swap(entry, entries_[index ^ 1]);
    }
    return word.size() <= kInlineBytes ||
                   std::memcmp(&arena_[entry.ids.back() + entry.count], word.data(), word.size()) == 0
               ? &entry
               : nullptr;
  }

  // `losses` may be null.
  void append(const Entry& entry, std::size_t word_size, Buffer<Id>& ids, std::vector<Loss>* losses) const {
    if (losses && entry.is_lossy) append_losses(entry, word_size, ids.size(), *losses);
    entry.in_arena ? ids.append(&arena_[entry.ids.back()], entry.count) : ids.grow_to(copy_inline(entry, ids.room(8)));
  }

  // The word's ids are those from `first` on. Does nothing if they, or the word, are too long.
  void insert(const Key& key, std::string_view word, std::span<const Id> all_ids, std::size_t first,
              std::span<const Loss> losses, Reach reach);

 private:
  static constexpr std::size_t kFirstEntries = 1 << 10, kMostEntries = 1 << 16, kMostArena = 1 << 18;
  static constexpr auto kOnesThenZeros = [] {
    std::array<std::uint8_t, 64> bytes{};
    for (int i = 0; i < 32; ++i) bytes[i] = 0xFF;
    return bytes;
  }();

  static std::uint64_t tag_of(std::string_view word, unsigned realm) {
    return std::uint64_t(word.size() | realm << 7) << 56;
  }
  static Key long_key_of(std::string_view word, unsigned realm);
  static std::size_t cells(std::size_t bytes) { return (bytes + sizeof(Id) - 1) / sizeof(Id); }
  void store(std::string_view bytes);
  void append_losses(const Entry& entry, std::size_t word_size, std::size_t first, std::vector<Loss>& losses) const;
  void grow_to(std::size_t count);
  void place(const Entry& entry);

  Table<Entry> entries_;
  int shift_ = 0;
  std::size_t inserted_ = 0;
  Buffer<Id> arena_;
};

}  // namespace vocable
