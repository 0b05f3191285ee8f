// The ids of recent words. Each thread has its own. It starts small, grows to a fixed bound, and from then on
// forgets. A word of up to 15 bytes and up to four ids lie in the entry itself, two entries to a cache line.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include "buffer.h"
#include "hash.h"
#include "segment/model.h"

namespace vocable {

class WordCache {
 public:
  static constexpr std::size_t kMaxWordBytes = 63, kMaxIds = 127;

  struct Key {
    std::uint64_t low, high;  // a short word and its size, or a long word's hash and its size
  };

  // Ids are below 2^24, so the top byte of each of the four is free for something else.
  struct Entry {
    Key key;  // for a long word, the low half of `high` also holds where it is in the arena
    std::array<std::uint32_t, 4> ids;

    unsigned count() const { return ids[0] >> 24; }
    Reach reach() const { return Reach(ids[1] >> 24); }
    bool is_lossy() const { return ids[2] >> 24; }
  };

  WordCache() { grow_to(kFirstBuckets); }

  // `word` is padded, not empty, and at most kMaxWordBytes. Words of different `realm` (0 or 1) never meet.
  static Key key_of(std::string_view word, unsigned realm) {
    const std::uint64_t tag = std::uint64_t(word.size() | realm << 7) << 56;
    if (word.size() > kInlineBytes) [[unlikely]] return {hash_bytes(word), tag};
    const std::uint8_t* mask = kOnesThenZeros.data() + 16 - word.size();
    return {load<std::uint64_t>(word.data()) & load<std::uint64_t>(mask),
            (load<std::uint64_t>(word.data() + 8) & load<std::uint64_t>(mask + 8)) | tag};
  }

  const Entry* find(Key key, std::string_view word) const {
    const Bucket& bucket = bucket_of(key);
    const std::uint64_t compared = word.size() <= kInlineBytes ? ~std::uint64_t{0} : ~std::uint64_t{0} << 32;
    const Entry& entry = bucket.ways[((bucket.ways[1].key.low ^ key.low) | ((bucket.ways[1].key.high ^ key.high) & compared)) == 0];
    if (word.size() <= kInlineBytes) [[likely]] return entry.key.low == key.low && entry.key.high == key.high ? &entry : nullptr;
    if (entry.key.low != key.low || (entry.key.high ^ key.high) >> 32 != 0) return nullptr;
    return std::memcmp(&arena_[std::uint32_t(entry.key.high)], word.data(), word.size()) == 0 ? &entry : nullptr;
  }

  // `out` needs room for the entry's ids and 7 more. Returns their end.
  Id* copy_ids(const Entry& entry, Id* out) const {
    const unsigned count = entry.count();
    std::array<std::uint32_t, 4> ids;
    for (int i = 0; i < 4; ++i) ids[i] = entry.ids[i] & 0xFFFFFF;
    std::memcpy(out, ids.data(), sizeof ids);
    if (count > ids.size()) [[unlikely]] {
      for (unsigned i = 0; i < count; i += 8) std::memcpy(out + i, &arena_[ids[0] + i], 8 * sizeof(Id));
    }
    return out + count;
  }

  void insert(Key key, std::string_view word, std::span<const Id> ids, Reach reach, bool is_lossy);

 private:
  struct alignas(64) Bucket {
    Entry ways[2];
  };
  static constexpr std::size_t kInlineBytes = 15, kFirstBuckets = 1 << 9, kMostBuckets = 1 << 15, kMostArena = 1 << 19;
  static constexpr std::array<std::uint8_t, 32> kOnesThenZeros = {255, 255, 255, 255, 255, 255, 255, 255,
                                                                  255, 255, 255, 255, 255, 255, 255, 255};

  static bool is_long(Key key) { return (key.high >> 56 & 0x7F) > kInlineBytes; }
  Bucket& bucket_of(Key key) const {
    return buckets_[(key.low * 0x9E3779B97F4A7C15u + std::rotl(key.high, 8) * 0xC2B2AE3D27D4EB4Fu) >> shift_];
  }
  void grow_to(std::size_t count);
  void place(const Entry& entry);

  std::unique_ptr<Bucket[]> buckets_;
  std::size_t count_ = 0;
  int shift_ = 0;
  std::size_t inserted_ = 0;
  Buffer<Id> arena_;  // long words, and long lists of ids
};

}  // namespace vocable
