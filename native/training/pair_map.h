// A hash table from two numbers to an index. Nothing is ever removed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/huge_pages.h"

namespace vocable::training {

class PairMap {
 public:
  static constexpr std::uint32_t kAbsent = ~0u;

  PairMap() = default;
  explicit PairMap(std::size_t expected) : slots_(std::bit_ceil(2 * expected + 2)) {}

  void expect(std::uint32_t first, std::uint32_t second) const { prefetch(&slots_[first_slot(first, second)]); }
  std::uint32_t find(std::uint32_t first, std::uint32_t second) const { return slots_[place(first, second)].index; }

  // Returns the pair's index, which is `index` if the pair is new.
  std::uint32_t insert(std::uint32_t first, std::uint32_t second, std::uint32_t index) {
    if (size_ * 2 >= slots_.size()) {
      for (const Slot& slot : std::exchange(slots_, HugePageVector<Slot>(slots_.size() * 2))) {
        if (slot.index != kAbsent) slots_[place(slot.first, slot.second)] = slot;
      }
    }
    Slot& slot = slots_[place(first, second)];
    if (slot.index == kAbsent) {
      slot = {first, second, index};
      ++size_;
    }
    return slot.index;
  }

 private:
  struct Slot {
    std::uint32_t first = 0, second = 0, index = kAbsent;
  };

  std::size_t first_slot(std::uint32_t first, std::uint32_t second) const {
    return std::size_t((mix(first, second) >> 32) * slots_.size() >> 32);
  }
  std::size_t place(std::uint32_t first, std::uint32_t second) const {
    std::size_t at = first_slot(first, second);
    while (slots_[at].index != kAbsent && (slots_[at].first != first || slots_[at].second != second)) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return at;
  }

  HugePageVector<Slot> slots_ = HugePageVector<Slot>(64);
  std::size_t size_ = 0;
};

}  // namespace vocable::training
