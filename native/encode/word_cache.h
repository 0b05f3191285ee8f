// The ids of the words that a thread has met. Records of a word and its ids lie end to end in the order that they came,
// so the common words, which come first, share cache lines. A sparse hash index points to them, and the common words
// have the slots that are tried first. It grows with the work. At its limit it starts again, empty, which costs
// about what evicting would, and lets a hit write nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/huge_pages.h"
#include "base/simd.h"
#include "segment/model.h"

namespace vocable {

class WordCache {
 public:
  static constexpr std::size_t kMaxWordBytes = 127, kMaxIds = 255;
  static constexpr std::size_t kLeastBytes = 1 << 16, kMostBytes = std::size_t{1} << 30;

  // The word follows it, and then the ids. 64 bytes may be read past either.
  struct alignas(Id) Record {
    std::uint8_t size;  // of the word, tagged()
    std::uint8_t count;
    ValidLog2 valid_log2;
    std::uint8_t ids_at;  // in Ids from the start of the record

    const char* word() const { return reinterpret_cast<const char*>(this + 1); }
    const Id* ids() const { return reinterpret_cast<const Id*>(this) + ids_at; }
  };

  // `word` is padded and not empty. `is_part` picks a second key space, in which the same text has other ids.
  struct Key {
    std::string_view word;
    std::uint32_t hash = hash_of(word.data(), word.size(), false);
    bool is_part = false;
  };

  static constexpr std::uint32_t tagged(std::uint32_t size, bool is_part) { return size + (is_part ? kPart : 0); }

  // Of the size and the first 32 bytes. It is made of steps that vectors take for eight words at once.
  static std::uint32_t hash_of(const char* word, std::size_t size, bool is_part) {
    const Bytes32 kept = Bytes32(word) & Bytes32(kOnesThenZeros.data() + 32 - std::min<std::size_t>(size, 32));
    return (kept.dot(Bytes32(kWeights.data())) + tagged(std::uint32_t(size), is_part)) * kSpread;
  }
  static constexpr std::uint32_t kSpread = 0x9E3779B1;
  static constexpr auto kWeights = [] {
    std::array<std::int16_t, 16> weights{};
    for (unsigned i = 0; i < 16; ++i) weights[i] = std::int16_t((mix(i + 1) >> 50 | 0x4001) * (i % 2 ? -1 : 1));
    return weights;
  }();

  // What the hot loops read. It lasts until the next make_room() or clear().
  struct View {
    std::uint32_t* slots;  // each has low bits of a hash, and below them where its record is; 0 if it is free
    Record* records;       // the first holds no word
    std::uint32_t slot_shift, place_bits;

    std::uint32_t* first_slot(std::uint32_t hash) const { return slots + (hash >> slot_shift); }
    std::uint32_t place_in(std::uint32_t slot) const { return slot & ((1u << place_bits) - 1); }
    // Whether the slot is free, or has a word with another hash.
    bool differs(std::uint32_t slot, std::uint32_t hash) const {
      return (slot ^ hash << place_bits) - 1 >= (1u << place_bits) - 1;
    }
  };

  static std::size_t allowed(std::size_t bytes) { return std::clamp(bytes, kLeastBytes, kMostBytes); }

  explicit WordCache(std::size_t limit) : limit_(allowed(limit)) { grow(); }

  std::size_t limit() const { return limit_; }
  const View& view() const { return view_; }

  const Record* find(const Key& key) const {
    const std::uint32_t* const slot = locate(key);
    return slot && *slot != 0 ? view_.records + view_.place_in(*slot) : nullptr;
  }

  // `ids` is padded. Returns where the word's record is, or 0 if it cannot be kept. No record moves.
  std::uint32_t insert(const Key& key, std::span<const Id> ids, ValidLog2 valid_log2) {
    if (key.word.size() > kMaxWordBytes || ids.size() > kMaxIds || end_ > last_place_) return 0;
    std::uint32_t* const slot = locate(key);
    if (!slot || *slot != 0) return slot ? view_.place_in(*slot) : 0;
    Record* const record = view_.records + end_;
    const std::size_t ids_at = 1 + (key.word.size() + sizeof(Id) - 1) / sizeof(Id);
    *record = {size_of(key), std::uint8_t(ids.size()), valid_log2, std::uint8_t(ids_at)};
    copy_padded(record + 1, key.word.data(), key.word.size());
    copy_padded(record + ids_at, ids.data(), ids.size_bytes());
    *slot = key.hash << view_.place_bits | end_;
    ++words_;
    return std::exchange(end_, end_ + std::uint32_t(ids_at + ids.size()));
  }

  // Grows or starts again, if it is time to.
  void make_room() {
    if (2 * words_ > slot_count_ || end_ > last_place_) [[unlikely]]
      grow();
  }
  void clear();

 private:
  static constexpr std::size_t kMaxProbes = 16;  // so that words which hash alike cannot make it slow
  static constexpr std::uint8_t kPart = kMaxWordBytes + 1;

  static std::uint8_t size_of(const Key& key) {
    return std::uint8_t(tagged(std::uint32_t(key.word.size()), key.is_part));
  }

  static bool holds(const Record& record, const Key& key) {
    if (record.size != size_of(key)) return false;
    for (std::size_t at = 0;; at += 32) {
      const std::size_t same = Bytes32(record.word() + at).common_prefix(Bytes32(key.word.data() + at));
      if (at + same >= key.word.size() || same != 32) return at + same >= key.word.size();
    }
  }

  // The slot that has the word, or the free one that would; or null.
  std::uint32_t* locate(const Key& key) const {
    if (key.word.size() > kMaxWordBytes) return nullptr;
    std::uint32_t* slot = view_.first_slot(key.hash);
    for (const std::uint32_t* const last = slot + kMaxProbes; slot != last; ++slot) {
      if (*slot == 0 || (!view_.differs(*slot, key.hash) && holds(view_.records[view_.place_in(*slot)], key)))
        return slot;
    }
    return nullptr;
  }

  void grow();
  void move_to(std::size_t bytes);
  void index_records();

  std::size_t limit_;
  ZeroedTable memory_;  // a quarter for the slots, of which those in use grow; then the records
  View view_{};
  std::uint32_t end_ = 1, last_place_ = 0;  // where the next record goes, and the last place where any would fit
  std::size_t words_ = 0, slot_count_ = 0;
};

}  // namespace vocable
