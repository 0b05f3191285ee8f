// The ids of words that are a space and one three-byte character, which is what byte BPE makes of Chinese.
// Each thread has its own. A look-up needs no key and no hash, and the entries are a quarter the size of WordCache's.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "hash.h"
#include "segment/model.h"

namespace vocable {

class Syllables {
 public:
  static constexpr std::uint32_t kBytes = 4;

  // Whether padded text starts with such a word, and a space after it.
  static bool starts(const char* at) { return (load<std::uint64_t>(at) & 0xFF0000F0FF) == 0x200000E020; }

  // Writes the ids of the known words from `at` on, up to `end`, and moves `at` past them. Each is followed by
  // a space. `out` needs room for an id for each byte. Returns the end of the ids.
  Id* write_known(const char* span, std::uint32_t& at, std::size_t end, Id* out) {
    if (entries_.empty()) entries_.resize(kSize);
    const Entry* const entries = entries_.data();
    if (span[at] != ' ') return out;
    std::size_t next = at + kBytes;  // where the word at hand ends
    for (; next < end && span[next] == ' '; next += kBytes) {
      const Entry& entry = entries[index_of(span + next - kBytes)];
      if (entry.lead != span[next - 3] || next >> entry.reach != 0) break;  // an empty entry reaches nowhere
      std::memcpy(out, &entry, sizeof entry);
      out += entry.count;
    }
    at = std::uint32_t(next - kBytes);
    return out;
  }

  // Only after write_known(). Does nothing for too many ids, or for lost text.
  void keep(const char* word, std::span<const Id> ids, Reach reach) {
    if (ids.size() > kMostIds || std::ranges::any_of(ids, [](Id id) { return id < 0; })) return;
    Entry& entry = entries_[index_of(word)] = {{}, std::uint8_t(ids.size()), reach, word[1]};
    std::ranges::copy(ids, entry.ids.begin());
  }

 private:
  static constexpr std::size_t kSize = 1 << 14, kMostIds = 3;

  struct Entry {
    std::array<Id, kMostIds> ids;
    std::uint8_t count;
    Reach reach;
    char lead;  // which, with the entry's place, tells the character
  };

  static std::size_t index_of(const char* word) {
    return ((std::size_t{Byte(word[1])} * 64 + Byte(word[2])) * 64 + Byte(word[3])) % kSize;
  }

  std::vector<Entry> entries_;
};

}  // namespace vocable
