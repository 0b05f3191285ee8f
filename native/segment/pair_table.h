// The rank of each pair of symbols, in a perfect hash table (hash and displace: Belazzougui, Botelho and
// Dietzfelbinger, 2009). A look-up is two loads and no branch, found or not.
#pragma once

#include <cstdint>
#include <vector>

#include "base/hash.h"
#include "base/huge_pages.h"
#include "base/stored_tables.h"
#include "spec/vocabulary.h"

namespace vocable {

inline constexpr std::uint32_t kNoRank = (1 << 22) - 1;
inline constexpr Id kNoSymbol = kIdLimit;  // in no pair

class PairTable {
 public:
  struct Pair {
    Id left, right;
    std::uint32_t rank;  // below kNoRank
  };

  PairTable() : PairTable(std::vector<Pair>{}) {}
  explicit PairTable(const std::vector<Pair>& pairs);  // of a pair listed twice, the later counts
  explicit PairTable(TableReader& stored);             // whose pairs the caller must check

  void save(TableWriter& out) const;
  // An empty slot comes as a pair with kNoRank.
  template <class Test>
  bool all_pairs(Test test) const {
    bool all = true;
    for (const std::uint64_t slot : slots_)
      all &= test(Pair{Id(slot >> 43), Id(slot >> 22 & kIdLimit), std::uint32_t(slot & kNoRank)});
    return all;
  }

  // A look-up but for its last load, which is the one that may have to wait.
  struct Probe {
    const std::uint64_t* slot;
    std::uint64_t key;

    std::uint32_t rank() const {
      const std::uint64_t found = *slot ^ key << 22;
      return std::uint32_t(found < kNoRank ? found : kNoRank);
    }
  };

  Probe probe(Id left, Id right) const {
    const std::uint64_t key = key_of(left, right);
    return {&slots_[slot_of(key, displacements_[key * multiplier_ >> bucket_shift_])], key};
  }
  std::uint32_t rank(Id left, Id right) const { return probe(left, right).rank(); }

 private:
  static std::uint64_t key_of(Id left, Id right) { return std::uint64_t(left) << 21 | std::uint64_t(right); }
  std::size_t slot_of(std::uint64_t key, std::uint64_t displacement) const {
    return std::size_t(key * (0xD6E8FEB86659FD93u + displacement * 0x3C6EF372FE94F82Au) >> slot_shift_);
  }
  bool try_build(const std::vector<Pair>& pairs);

  HugePageVector<std::uint64_t> slots_;  // key, then 22 bits of rank
  std::vector<std::uint8_t> displacements_;
  std::uint64_t multiplier_ = 0x9E3779B97F4A7C15u;
  int bucket_shift_ = 0, slot_shift_ = 0;
};

}  // namespace vocable
