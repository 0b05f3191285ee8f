// The ids of single characters of the Basic Multilingual Plane. Each thread has its own. A look-up needs no key and
// no hash, and a script's entries lie together, at a quarter the size of WordCache's.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <span>

#include "segment/model.h"

namespace vocable {

class CharacterCache {
 public:
  static constexpr char32_t kSize = 0x10000;

  struct Entry {
    std::array<Id, 3> ids;
    std::uint8_t count;
    Reach reach;
    bool is_kept;
    bool is_spaced;  // for SpacedWriter

    // `out` needs room for four. Returns the end of the ids.
    Id* write(Id* out) const {
      std::memcpy(out, this, sizeof *this);
      return out + count;
    }
    // Does nothing for too many ids, or for lost text.
    void keep(std::span<const Id> its_ids, Reach its_reach) {
      if (its_ids.size() > ids.size() || std::ranges::any_of(its_ids, [](Id id) { return id < 0; })) return;
      std::ranges::copy(its_ids, ids.begin());
      count = std::uint8_t(its_ids.size());
      reach = its_reach;
      is_kept = true;
    }
  };

  // By code point. calloc() leaves the pages of scripts that never come untouched.
  Entry* entries() {
    if (!entries_) [[unlikely]] {
      entries_.reset(static_cast<Entry*>(std::calloc(kSize, sizeof(Entry))));
      if (!entries_) throw std::bad_alloc();
    }
    return entries_.get();
  }

 private:
  struct Free {
    void operator()(Entry* entries) const { std::free(entries); }
  };

  std::unique_ptr<Entry, Free> entries_;
};

}  // namespace vocable
