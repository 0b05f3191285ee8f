// Provable cuts. If no piece holds the character `a` followed by `b`, none can lie across them, so the two
// sides can be segmented apart, and cached apart, with the same result.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "char_table.h"
#include "hash.h"
#include "vocabulary.h"

namespace vocable {

class Cuts {
 public:
  // `kinds` are the pieces that can be matched in text. Without `anywhere`, only spaces are cut at.
  Cuts(const Vocabulary& pieces, Kinds kinds, bool anywhere);

  bool anywhere() const { return !pairs_.empty(); }
  bool at_spaces() const { return at_spaces_; }
  bool before_space(char previous) const { return !joins_space_[Byte(previous)]; }

  // `at` is the first byte of `right`. Needs anywhere().
  bool between(char32_t left, char32_t right, const char* at) const {
    const std::uint64_t bit = pair_bit(left, right);
    const unsigned edge = load<std::uint16_t>(at - 1);
    return !((pairs_[bit / 64] >> bit % 64 | fragments_[edge / 64] >> edge % 64) & 1);
  }

 private:
  std::uint64_t pair_bit(char32_t left, char32_t right) const {
    return (std::uint64_t{left} << 21 | right) * 0x9E3779B97F4A7C15u >> shift_;
  }
  void add_pairs(std::string_view piece);

  // A hashed set of pairs of characters. A collision only loses a cut.
  std::vector<std::uint64_t> pairs_;
  int shift_ = 0;
  // Pairs of bytes, from the places where a piece has only part of a character on one side.
  std::vector<std::uint64_t> fragments_;
  std::array<bool, 256> joins_space_{};
  bool at_spaces_ = false;
};

}  // namespace vocable
