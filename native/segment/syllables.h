// The ids of three-byte characters, in which Chinese and most other Asian scripts are written. Each thread has its
// own. A look-up needs no key and no hash, and a script's entries lie together, at a quarter the size of WordCache's.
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
  static constexpr std::uint32_t kBytes = 3;

  struct Entry {
    std::array<Id, 3> ids;
    std::uint8_t count;
    Reach reach;  // 0 while it is empty
    char lead;    // which, with the entry's place, tells the character

    bool is_for(const char* character) const { return lead == *character; }
    // `out` needs room for four. Returns the end of the ids.
    Id* write(Id* out) const {
      std::memcpy(out, this, sizeof *this);
      return out + count;
    }
    // Does nothing for too many ids, or for lost text.
    void keep(const char* character, std::span<const Id> its_ids, Reach its_reach) {
      if (its_ids.size() > ids.size() || std::ranges::any_of(its_ids, [](Id id) { return id < 0; })) return;
      *this = {{}, std::uint8_t(its_ids.size()), its_reach, *character};
      std::ranges::copy(its_ids, ids.begin());
    }
  };

  struct Entries {
    Entry* first;
    // The place for the three bytes at `at`, whatever they are.
    Entry& operator[](const char* at) const {
      return first[((std::size_t{Byte(at[0])} * 64 + Byte(at[1])) * 64 + Byte(at[2])) % kSize];
    }
  };
  Entries entries() {
    if (entries_.empty()) [[unlikely]]
      entries_.resize(kSize);
    return {entries_.data()};
  }

 private:
  static constexpr std::size_t kSize = 1 << 14;

  std::vector<Entry> entries_;
};

}  // namespace vocable
