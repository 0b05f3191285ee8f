// The ids of single characters of the Basic Multilingual Plane: a direct-mapped table for each thread, filled on first
// sight by the plain route. A look-up needs no key and no hash, and a script's entries share cache lines.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <span>

#include "encode/lost.h"
#include "segment/model.h"

namespace vocable {

class CharCache {
 public:
  static constexpr char32_t kSize = 0x10000;

  struct Entry {
    std::array<Id, 3> ids;
    std::uint8_t count;
    ValidLog2 valid_log2;
    bool is_filled;
    bool is_isolated;  // the steps make a word of it wherever it stands

    // `out` needs room for four. Returns the end of the ids.
    Id* write(Id* out) const {
      std::memcpy(out, this, sizeof *this);
      return out + count;
    }
    // Stays unfilled for over three ids, or for lost text whose number does not last.
    void fill(std::span<const Id> its_ids, ValidLog2 its_valid_log2) {
      if (its_ids.size() > ids.size() || std::ranges::any_of(its_ids, is_stored_lost)) return;
      std::ranges::copy(its_ids, ids.begin());
      count = std::uint8_t(its_ids.size());
      valid_log2 = its_valid_log2;
      is_filled = true;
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
